"""The steps of a start. commands/start.py has their order."""
