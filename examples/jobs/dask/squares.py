"""Run this on the submit node: python squares.py"""

import time

from dask.distributed import Client
from dask_jobqueue import HTCondorCluster

with HTCondorCluster(cores=1, memory="512MB", disk="100MB") as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2, timeout=120)
    total = client.submit(sum, client.map(lambda n: n * n, range(100))).result()
    print(f"{len(client.nthreads())} workers found {total}")

    # From here on, have only as many workers as the work needs.
    cluster.adapt(minimum=0, maximum=2)
    while client.nthreads():
        time.sleep(1)
    print("no workers are left")
