"""HTCondor's config: the values that we work out, the user's own files, and the hooks that may add to both."""
