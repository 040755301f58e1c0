"""Read a running pool and describe it. Nothing here changes a pool."""
