"""Answer the job commands' questions on the submit node, as the user who asks. Only task.py runs on a worker."""
