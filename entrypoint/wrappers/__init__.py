"""What libexec/launch runs before one of HTCondor's own commands, such as condor_submit."""
