"""Asking and telling HTCondor."""
