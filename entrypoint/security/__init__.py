"""Secrets, and the keys and tokens that are derived from them."""
