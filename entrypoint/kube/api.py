"""The one module that talks to Kubernetes. Objects come and go as plain JSON, which is far quicker to read."""

import json
import ssl
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from entrypoint.kube.state import Deployment
from entrypoint.system import paths

sys.path.append(str(paths.RUNTIME / "lib/python3/kubernetes.zip"))

with warnings.catch_warnings(action="ignore"):  # requests misses a charset detector, which JSON does not need
    import kubernetes

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
TIMEOUT = 10
Object = dict[str, Any]


class Refused(Exception):
    """With the API server's own words."""


def quantity(amount: object) -> float:
    return float(kubernetes.utils.parse_quantity(str(amount)))


class Cluster:
    def __init__(self, authority: Path = ACCOUNT / "ca.crt") -> None:
        self.namespace = (ACCOUNT / "namespace").read_text()
        kubernetes.config.load_incluster_config()
        client = kubernetes.client.ApiClient()
        # The chain and the name are still checked. Only the strict rules on a certificate's form are off, which the
        # CAs of older EKS and MicroK8s clusters do not meet.
        trust = ssl.create_default_context(cafile=authority)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        client.rest_client.pool_manager.connection_pool_kw.update(ssl_context=trust, ca_certs=None)
        self.apps, self.core = kubernetes.client.AppsV1Api(client), kubernetes.client.CoreV1Api(client)

    def _call(self, method: Callable[..., Any], **arguments: object) -> Any:
        try:
            reply = method(namespace=self.namespace, _preload_content=False, _request_timeout=TIMEOUT, **arguments)
        except kubernetes.client.ApiException as error:
            raise Refused(json.loads(error.body)["message"] if error.body else error.reason) from None
        return json.loads(reply.data)

    def deployment(self, name: str) -> Deployment:
        found = self._call(self.apps.read_namespaced_deployment, name=name)
        wanted, status = found["spec"]["replicas"], found["status"]
        is_current = status.get("observedGeneration") == found["metadata"]["generation"]
        settled = is_current and wanted >= status.get("replicas", 0) == status.get("updatedReplicas", 0)
        failures = (each["message"] for each in status.get("conditions", ()) if each["type"] == "ReplicaFailure")
        trouble = next(failures, "") if status.get("updatedReplicas", 0) < wanted else ""
        return Deployment(wanted, settled, trouble)

    def scale(self, name: str, replicas: int) -> None:
        self._call(self.apps.patch_namespaced_deployment_scale, name=name, body={"spec": {"replicas": replicas}})

    def disown_replicas(self, kind: str, name: str) -> None:
        """Erase the record of who but Helm has set the replicas of a Deployment or a StatefulSet."""
        read, patch = {
            "Deployment": (self.apps.read_namespaced_deployment, self.apps.patch_namespaced_deployment),
            "StatefulSet": (self.apps.read_namespaced_stateful_set, self.apps.patch_namespaced_stateful_set),
        }[kind]
        owners = self._call(read, name=name)["metadata"].get("managedFields", [])
        for owner in owners:
            if not owner.get("manager", "").startswith("helm"):
                owner["fieldsV1"].get("f:spec", {}).pop("f:replicas", None)
        self._call(patch, name=name, body={"metadata": {"managedFields": owners}})

    def pods(self, selector: str) -> list[Object]:
        return list(self._call(self.core.list_namespaced_pod, label_selector=selector)["items"])

    def template(self, name: str) -> Object:
        return dict(self._call(self.core.read_namespaced_pod_template, name=name))

    def create(self, pod: Object) -> None:
        self._call(self.core.create_namespaced_pod, body=pod)

    def patch(self, pod: str, change: Mapping[str, Any]) -> None:
        self._call(self.core.patch_namespaced_pod, name=pod, body=change)

    def delete(self, pod: str) -> None:
        self._call(self.core.delete_namespaced_pod, name=pod)

    def create_secret(self, name: str, values: Mapping[str, str]) -> None:
        """Helm is told to leave it alone."""
        metadata = {"name": name, "annotations": {"helm.sh/resource-policy": "keep"}}
        self._call(self.core.create_namespaced_secret, body={"metadata": metadata, "stringData": values})

    def execute(self, pod: str, command: list[str]) -> int:
        session = kubernetes.stream.stream(
            self.core.connect_get_namespaced_pod_exec,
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
