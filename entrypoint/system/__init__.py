"""The container itself: its paths, files, accounts, limits, processes and network."""
