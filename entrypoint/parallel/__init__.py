"""Give parallel jobs their turn, and start them with all their nodes. config.d/55-parallel.conf has the policy."""
