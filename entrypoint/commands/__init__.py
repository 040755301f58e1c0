"""The commands of condorbox-node. entrypoint/__main__.py lists them."""
