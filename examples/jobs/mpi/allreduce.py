import socket

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.allreduce(world.rank + 1)
hosts = world.gather(socket.gethostname())
if world.rank == 0:
    print(f"{world.size} ranks on {len(set(hosts))} workers add up to {total}")
