"""The part of the web that speaks HTTP. Its account has no rights: all that it does, it asks of the keeper."""
