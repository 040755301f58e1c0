"""`htcondor snake submit` looks for Snakemake's plug-in in its own Python, and not in the one that runs Snakemake.

Its own is the runtime's, where this empty module stands under the plug-in's name. Snakemake itself says so if the
real one is missing.

Fault of: HTCondor 25.14.1
Shown by: tests/workflows/test_workflows.py::test_htcondor_snake_submit
"""
