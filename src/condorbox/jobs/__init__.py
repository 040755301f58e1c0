"""The job commands, as the host and the submit node both have them. The runtime ships this package and click.

A command turns what was typed into a question, and prints the answers. entrypoint/jobs answers it on the submit node.
"""
