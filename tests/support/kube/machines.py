"""A Kubernetes node, as a container with no network of Docker's. node.sh starts its parts."""

from tests.support import bases
from tests.support.shell import LABEL, REPO, conda, docker, remove_container, run, wait_for

PROGRAMS = (*(f"kubernetes-{part}=1.34.3" for part in ("server", "node", "client")), "kubernetes-helm", "coredns")
HELMS = {3: "/opt/helm-3/helm", 4: "/usr/local/bin/helm"}
PAUSE = "localhost/pause:1"


def tools():
    return conda("kubernetes", *PROGRAMS) / "bin"


class Machine:
    def __init__(self, family, beside=None):
        """A second one shares the first one's /mnt, so a volume can follow its pod, as network storage does."""
        self.family, self.first, self.name = family, beside or self, "second" if beside else "node"
        mnt = beside.inspect('{{range .Mounts}}{{if eq .Destination "/mnt"}}{{.Name}}:{{end}}{{end}}') if beside else ""
        # Not --privileged: that asks for CAP_SYS_RESOURCE, and fails on a machine without it.
        options = ["--cap-add=ALL", "--cap-drop=SYS_RESOURCE", "--device=/dev/kmsg:/dev/kmsg:r"]
        options += [f"--security-opt={kind}=unconfined" for kind in ("seccomp", "apparmor", "systempaths")]
        options += [f"--hostname={self.name}", "--network=none", "--cgroupns=private", "--tmpfs=/run:exec"]
        options += [f"--volume={path}" for path in ("/var/lib/containerd", "/var/lib/kubelet", "/var/log")]
        options += [f"--volume={mnt}/mnt", f"--volume={conda('helm-3', 'kubernetes-helm=3')}/bin:/opt/helm-3:ro"]
        options += [f"--volume={tools()}:/usr/local/bin:ro", f"--volume={REPO}:/repo:ro", "--workdir=/repo"]
        options += ["--env=KUBECONFIG=/etc/kubernetes/super-admin.conf", f"--env=PAUSE_IMAGE={PAUSE}"]
        # It holds a control plane and a whole pool. With one container's share of a busy machine, probes time out.
        options += ["--cpu-shares=8192"]
        command = ["catatonit", "/repo/tests/support/kube/node.sh", int(bool(beside)), family]
        self.container = docker("run", "-d", f"--label={LABEL}=kube", *options, bases.image("kubenode"), *command)

    def inspect(self, template):
        return docker("inspect", f"--format={template}", self.container)

    def run(self, *command, **options):
        return run("docker", "exec", "-i", self.container, *command, **options)

    def is_on(self):
        return self.inspect("{{.State.Running}}") == "true"

    def works(self, *command):
        assert self.is_on(), run("docker", "logs", self.container).stderr
        return self.run(*command, check=False).returncode == 0

    def wait_until_ready(self):
        is_ready = ("kubectl", "wait", f"node/{self.name}", "--for=condition=Ready")
        wait_for(f"{self.name} to be ready", lambda: self.works("ctr", "version") and self.works(*is_ready), 240)
        return self

    def plug_in(self):
        """Lay a cable to the first node."""
        wait_for("its bridge", lambda: self.works("ip", "link", "show", "lan"))
        here, there = (machine.inspect("{{.State.Pid}}") for machine in (self, self.first))
        cable = ("ip", "link", "add", "cable", "type", "veth", "peer", "cable", "netns", there)
        run("nsenter", "--target", here, "--net", *cable)
        for machine in (self, self.first):
            machine.run("ip", "link", "set", "cable", "up", "master", "lan")
        return self

    def kill(self):
        """As a power cut does. The cable goes first, so that nobody hears its connections close."""
        self.run("ip", "link", "delete", "cable")
        docker("kill", self.container)

    def boot(self):
        docker("start", self.container)
        return self.plug_in().wait_until_ready()

    def remove(self):
        remove_container(self.container)
