"""Run condor_master, keep tasks going beside it, and copy its logs. commands/supervise.py chooses the tasks."""
