"""Keep accounts up to date while a node runs, and keep one user's variables from the others."""
