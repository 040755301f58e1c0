"""A real Kubernetes cluster of one or two nodes, which reach nothing but each other."""

import json
import secrets
import tempfile

import yaml

from tests.support.images import TAG, image
from tests.support.kube.machines import HELMS, PAUSE, Machine
from tests.support.nodes import Node
from tests.support.shell import docker, exclusive, pipe, wait_for

IMAGES = ("ctr", "-n", "k8s.io", "images")
REPOSITORY = "localhost/condorbox-test/musl"  # the smallest images that have a shell


def scaling(cpu=1, memory="1Gi", **choices):
    """The values of a group that follows the queue, and soon goes back to zero."""
    resources = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": cpu, "memory": memory}}
    return {"autoscaling": {"enabled": True, "maxReplicas": 2, "idleSeconds": 5} | choices, "resources": resources}


class Cluster:
    """Its nodes are `node`, which has the control plane and runs our commands, and perhaps `second`."""

    def __init__(self, nodes=1, family="ipv4"):
        self.ours = [image(role, "musl") for role in ("init", "head", "submit", "worker")]
        self.size, self.machines, self.loaded = nodes, [Machine(family)], set()
        self.container, self.run = self.machines[0].container, self.machines[0].run

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for machine in reversed(self.machines):
            machine.remove()

    def wait_until_ready(self):
        first = self.machines[0].wait_until_ready()
        if self.size == 2:
            self.machines.append(Machine(first.family, beside=first))
            self.machines[1].plug_in().wait_until_ready()
        with exclusive("pause"), tempfile.TemporaryDirectory() as work:
            # catatonit is static, and with -P it is a pause program.
            docker("cp", "-L", f"{self.container}:/usr/bin/catatonit", work)
            entrypoint = '--change=ENTRYPOINT ["/catatonit", "-P"]'
            pipe(["tar", "-cC", work, "catatonit"], ["docker", "import", entrypoint, "-", PAUSE])
            self.load(PAUSE, *self.ours)
            docker("rmi", PAUSE)
        # For scheduling only: there is no device behind them.
        gpus = json.dumps({"status": {"capacity": {"nvidia.com/gpu": "4"}}})
        self.run("kubectl", "patch", "node/node", "--subresource=status", "-p", gpus)
        return self

    def load(self, *images):
        """Put these images on every node, and return the last one's name."""
        if new := set(images) - self.loaded:
            for machine in self.machines:
                pipe(["docker", "save", *new], ["docker", "exec", "-i", machine.container, *IMAGES, "import", "-"])
            self.loaded |= new
        return images[-1]

    def retagged(self, tag):
        """The chart's `image`, for our images under this tag."""
        for name in self.ours if tag != TAG else ():
            for machine in self.machines:
                machine.run(*IMAGES, "tag", "--force", name, f"{name.removesuffix(TAG)}{tag}")
        return {"repository": REPOSITORY, "tag": tag}

    def add_volume(self):
        """One more volume for a claim to bind."""
        name = f"disk-{secrets.token_hex(4)}"
        self.run("mkdir", f"/mnt/{name}")
        anywhere = [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}]
        spec = {"capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": f"/mnt/{name}"}}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": anywhere}}
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
        self.run("kubectl", "create", "-f", "-", input=json.dumps(volume))


class Namespace:
    def __init__(self, cluster, helm=4):
        self.cluster, self.name, self.helm_program = cluster, f"test-{secrets.token_hex(3)}", HELMS[helm]
        self.kubectl("create", "namespace", self.name)
        self.enforce("baseline")
        wait_for("its service account", lambda: self.kubectl("get", "serviceaccount/default", check=False))

    def close(self):
        self.kubectl("delete", "deployments,statefulsets,jobs,pods", "--all", "--now", "--wait=false")

    def enforce(self, level):
        self.kubectl("label", "--overwrite", "namespace", self.name, f"pod-security.kubernetes.io/enforce={level}")

    def kubectl(self, *arguments, **options):
        return self.cluster.run("kubectl", "-n", self.name, *arguments, **options).stdout.strip()

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "-o", "json"))

    def helm(self, *arguments, **options):
        return self.cluster.run(self.helm_program, "-n", self.name, *arguments, **options).stdout

    def create(self, kind, name, **body):
        resource = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **body}
        self.kubectl("create", "-f", "-", input=json.dumps(resource))

    def evict(self, pod):
        """As a node's drain does. Return the answer."""
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}})
        where = f"/api/v1/namespaces/{self.name}/pods/{pod}/eviction"
        done = self.cluster.run("kubectl", "create", "--raw", where, "-f", "-", input=eviction, check=False)
        return done.stdout + done.stderr

    def autoscaler_may(self, question):
        account = f"--as=system:serviceaccount:{self.name}:pool-autoscaler"
        return self.kubectl("auth", "can-i", account, *question.split(), check=False)

    def secret(self, name, **keys):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": keys}
        self.kubectl("replace", "--force", "-f", "-", input=json.dumps(secret))

    def shared_claim(self, name, uid):
        """A claim that many pods can mount, on a folder of this uid's. Return the folder's path on the node."""
        volume = f"{self.name}-{name}"
        self.cluster.run("install", "-d", "-m", "750", "-o", uid, "-g", uid, f"/mnt/{volume}")
        anywhere = [{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}]
        common = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        offer = {"capacity": {"storage": "1Gi"}, "local": {"path": f"/mnt/{volume}"}}
        offer["nodeAffinity"] = {"required": {"nodeSelectorTerms": anywhere}}
        request = {"volumeName": volume, "resources": {"requests": {"storage": "1Gi"}}}
        self.create("PersistentVolume", volume, spec=common | offer)
        self.create("PersistentVolumeClaim", name, spec=common | request)
        return f"/mnt/{volume}"

    def _upgrade(self, release, values, flags, chart="charts/condorbox", **options):
        self.cluster.add_volume()
        given = yaml.safe_dump({"image": {"repository": REPOSITORY, "tag": TAG}, **(values or {})})
        command = (self.helm_program, "-n", self.name, "upgrade", "--install", release, chart, "-f", "-", *flags)
        return self.cluster.run(*command, input=given, **options)

    def install(self, release, values=None, *, wait=True, flags=(), **where):
        """Install or upgrade the chart, and return its notes."""
        return self._upgrade(release, values, [*flags, *["--wait", "--timeout=4m"] * wait], **where).stdout

    def try_to_install(self, release, values, flags=()):
        """Return why Helm refuses, if it does."""
        done = self._upgrade(release, values, flags, check=False)
        return done.stderr if done.returncode else ""

    def workers(self):
        return self.pods("app.kubernetes.io/component=worker")

    def pods(self, selector):
        """Those that are not being deleted."""
        found = self.get("pods", "-l", selector)["items"]
        return [Pod(self, pod["metadata"]["name"]) for pod in found if "deletionTimestamp" not in pod["metadata"]]

    def report(self):
        names = self.kubectl("get", "pods", "-o", "name").split()
        logs = (self.kubectl("logs", name, "--all-containers", "--prefix", "--tail=15", check=False) for name in names)
        warnings = self.kubectl("get", "events", "--field-selector=type=Warning")
        return "\n".join([self.kubectl("get", "pods,pvc"), warnings, *logs])


class Pod(Node):
    def __init__(self, namespace, name, user=None):
        self.namespace, self.name, self.user = namespace, name, user

    def command(self, user):
        """With no standard input: on a busy node, `kubectl exec -i` can close it before the data has arrived."""
        kubectl = ["docker", "exec", self.namespace.cluster.container, "kubectl", "-n", self.namespace.name]
        return [*kubectl, "exec", "-q", self.name, "--"]

    def inspect(self):
        return self.namespace.get("pod", self.name)

    def logs(self, *options):
        return self.namespace.kubectl("logs", self.name, *options, check=False)

    def wait_until_ready(self):
        wait_for(f"{self.name} to be ready", self.ready, 180, pause=1)
        return self
