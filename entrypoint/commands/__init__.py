"""The commands of condorbox-node, which entrypoint/__main__.py lists, and supervise.py, which a start turns into."""
