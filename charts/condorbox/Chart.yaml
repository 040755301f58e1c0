apiVersion: v2
name: condorbox
description: A private HTCondor pool on any container image
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [htcondor, batch, mpi, gpu, dask]
