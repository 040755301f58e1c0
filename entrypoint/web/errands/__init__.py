"""What each errand does. All of it runs under the visitor's own account, in a process for that one errand."""
