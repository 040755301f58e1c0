"""The container side of condorbox. The runtime's own Python runs it; verbs/start.py tells the whole story."""
