"""Read the queue and the history as jobs and tasks."""
