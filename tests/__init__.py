"""A package, so that tests/kubernetes does not hide the Kubernetes client."""
