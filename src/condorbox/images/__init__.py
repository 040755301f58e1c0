"""Build images: the runtime, and each role's image on a base."""
