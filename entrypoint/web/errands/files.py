"""The folder that a laptop sends with its job, and the results that go back."""
