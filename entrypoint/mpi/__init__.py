"""condor_mpirun: run an MPI program across the nodes of a parallel job, with no sshd or shared files.

HTCondor starts it on every node. Node 0 leads: it leaves its address and a secret in the job's spool
folder, the others connect, and it runs the image's own mpirun. Where mpirun would call ssh it calls our
agent, whose command the leader passes to the first node on that worker.

condor_torchrun, in torchrun/, gathers its nodes in the same way.
"""
