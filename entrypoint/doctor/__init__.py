"""What `doctor` looks into: why a node cannot join, why a worker takes no jobs, and why a job waits."""
