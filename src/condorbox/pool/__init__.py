"""A pool on one engine: its options, the containers that they call for, and the change to those containers."""
