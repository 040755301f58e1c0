"""The one module that talks to Kubernetes."""

import sys
import warnings
from pathlib import Path

from entrypoint.kube.decision import Deployment
from entrypoint.system import paths

sys.path.append(str(paths.RUNTIME / "lib/python3/kubernetes.zip"))

with warnings.catch_warnings(action="ignore"):  # requests misses a charset detector, which JSON does not need
    import kubernetes

NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
TIMEOUT = 10


def quantity(amount: object) -> float:
    return float(kubernetes.utils.parse_quantity(str(amount)))


class Cluster:
    def __init__(self) -> None:
        self.namespace = NAMESPACE.read_text()
        kubernetes.config.load_incluster_config()
        self.apps = kubernetes.client.AppsV1Api()

    def deployment(self, name: str) -> Deployment:
        found = self.apps.read_namespaced_deployment(name, self.namespace, _request_timeout=TIMEOUT)
        wanted, status = found.spec.replicas, found.status
        counted = (status.replicas or 0, status.updated_replicas or 0) == (wanted, wanted)
        return Deployment(
            wanted, status.ready_replicas or 0, counted and status.observed_generation == found.metadata.generation
        )

    def scale(self, name: str, replicas: int) -> None:
        change = {"spec": {"replicas": replicas}}
        self.apps.patch_namespaced_deployment_scale(name, self.namespace, change, _request_timeout=TIMEOUT)

    def execute(self, pod: str, command: list[str]) -> int:
        connect = kubernetes.client.CoreV1Api().connect_get_namespaced_pod_exec
        session = kubernetes.stream.stream(
            connect,
            pod,
            self.namespace,
            container="submit",
            command=command,
            stdout=True,
            stderr=True,
            _preload_content=False,
        )
        session.run_forever()
        print(session.read_stdout(0), session.read_stderr(0), sep="", end="")
        return int(session.returncode)
