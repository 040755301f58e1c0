"""`helm test`: run selftest in a submit pod."""

from entrypoint.kube import api
from entrypoint.system import paths


def run(pod: str) -> int:
    return api.Cluster().execute(pod, [str(paths.NODE), "selftest"])
