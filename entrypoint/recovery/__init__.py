"""Get jobs going again when a worker is lost or cannot be reached. Start reading at cycle.py."""
