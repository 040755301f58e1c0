"""Turn a request into a job in the queue: where it runs, what it gets, and its submit description."""
