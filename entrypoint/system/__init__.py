"""The container itself: its paths, limits, processes, network and output."""
