"""One file for each fault of HTCondor's. Each names the version that has it, and the test that shows it.

Those that take only config are config.d/9*-workaround-*.conf, and those of the build are in images/runtime.
"""
