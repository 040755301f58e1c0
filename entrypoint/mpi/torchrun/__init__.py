"""condor_torchrun: run the image's own torchrun on each node of a parallel job.

Node 0 tells the others where torchrun meets. Each sends back its output, and then its status. Once one has failed,
node 0 has the rest stop. It ends only when every node has answered, so ranks that fail because a node was evicted
do not fail the job: HTCondor stops node 0 first.
"""
