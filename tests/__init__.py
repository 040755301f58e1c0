"""A package, so that a topic's folder, such as tests/packaging, hides no library of that name."""
