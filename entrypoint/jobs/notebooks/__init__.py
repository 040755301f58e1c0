"""JupyterLab as a job. `asking` and `tunnel` run on the submit node, and `hosting` and `activity` in the job."""

KEY_VARIABLE = "CONDORBOX_NOTEBOOK_KEY"  # only its owner can read a job's variables, unlike its arguments
IDLE_OPTION, ATTACH = "--idle=", "attach"  # the two ways to call libexec/notebook


def base_url(cluster: int | str, key: str) -> str:
    """A browser sends the cookie for this path to every port of the host. So nobody else may be able to guess it."""
    return f"/notebook/{cluster}/{key}/"
