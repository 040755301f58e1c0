"""Keep a worker's jobs from harming each other. config.d/52-guard.conf has the policy, and how it fits HTCondor."""
