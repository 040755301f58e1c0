"""Rules that the host and the nodes both apply. The runtime ships this package, so it needs only Python's library."""
