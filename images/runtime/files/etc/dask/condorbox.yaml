# Defaults for dask_jobqueue.HTCondorCluster. ~/.config/dask and the cluster's own arguments win over them.
jobqueue:
  htcondor:
    # Each worker's stdout and stderr, in the folder that the client runs in.
    log-directory: dask-logs
