"""The host side of condorbox: build images, and run a pool on this machine's Docker."""

__version__ = "0.1.0"
