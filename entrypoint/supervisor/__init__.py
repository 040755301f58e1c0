"""What stays beside condor_master, under tini."""
