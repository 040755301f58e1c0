"""The steps of a start. verbs/start.py has their order."""
