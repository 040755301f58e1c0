"""Stop a worker without losing a job: drain it, and requeue the jobs that did not finish."""
