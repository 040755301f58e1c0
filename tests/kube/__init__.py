"""A package, so that the cluster can be a fixture of this folder alone."""
