"""Refuse a submit file, DAG file or list of items that HTCondor would misread. libexec/launch runs this first."""
