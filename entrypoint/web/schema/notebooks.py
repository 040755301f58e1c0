"""JupyterLab as a job."""
