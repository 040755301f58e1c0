"""The container side of condorbox. The runtime's own Python runs it; commands/start.py tells the whole story."""
