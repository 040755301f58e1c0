"""The container side of condorbox. The runtime's own Python runs it; start reading at commands/start.py."""
