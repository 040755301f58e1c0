"""Real pools in containers, on internal networks."""

import functools
import json
import os
import re
import secrets
import shutil
import tempfile
from pathlib import Path

from tests.support.images import image
from tests.support.nodes import Node
from tests.support.shell import LABEL, docker, remove_container, remove_containers, run, wait_for

NON_ROOT = ("--user=1234:1234", "--cap-drop=ALL", "--read-only", "--security-opt=no-new-privileges")
DAEMONS_LOG = re.compile("^(Negotiator|Sched|Start)Log: ", re.MULTILINE)


class Container(Node):
    def __init__(self, container, name):
        self.container, self.name = container, name

    def command(self, user):
        return ["docker", "exec", "-i", *([f"--user={user}"] if user else []), self.container]

    def inspect(self):
        return json.loads(docker("inspect", self.container))[0]

    @property
    def address(self):
        return next(iter(self.inspect()["NetworkSettings"]["Networks"].values()))["IPAddress"]

    def logs(self):
        done = run("docker", "logs", self.container, check=False)
        return done.stdout + done.stderr

    def wait_for_log(self, pattern, timeout=90):
        """Return the first line that matches."""
        return wait_for(pattern, lambda: re.search(f".*(?:{pattern}).*", self.logs()), timeout)[0]

    def wait_until_ready(self):
        def ready():
            assert self.inspect()["State"]["Running"], f"{self.name} stopped:\n{self.logs()}"
            # Asking costs the CPU that the start needs, so first let it get as far as its daemons.
            return DAEMONS_LOG.search(self.logs()) and self.ready()

        wait_for(f"{self.name} to be ready", ready, pause=1)
        return self

    def exit_code(self):
        return int(docker("wait", self.container, timeout=90))

    def stop(self, seconds=10):
        docker("stop", f"--time={seconds}", self.container)
        return self.exit_code()

    def kill(self):
        remove_container(self.container)


class Pool:
    """Containers that find the head as `head`. Each mounts the password unless it is told otherwise."""

    def __init__(self, base="debian12", env=None):
        self.id = f"cbtest-{secrets.token_hex(4)}"
        self.label = f"{LABEL}={self.id}"
        self.base, self.env, self.nodes = base, env or {}, {}
        self.folder = Path(tempfile.mkdtemp(prefix=self.id))
        self.password = secrets.token_urlsafe(24)
        self.password_file = self.file("poolpasswd", self.password + "\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __getitem__(self, name):
        return self.nodes[name]

    @functools.cached_property
    def network(self):
        return self.add_network("net")

    def add_network(self, name):
        docker("network", "create", "--internal", f"--label={self.label}", f"{self.id}-{name}")
        return f"{self.id}-{name}"

    def volume(self, name, path="/var/lib/htcondor"):
        """The option that mounts this named volume."""
        docker("volume", "create", f"--label={self.label}", f"{self.id}-{name}")
        return f"--volume={self.id}-{name}:{path}"

    def file(self, name, content, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return path

    def owned_folder(self, name, uid, mode=0o755):
        """A folder on the host, to share."""
        path = self.folder / name
        path.mkdir(parents=True)
        path.chmod(mode)
        os.chown(path, uid, uid)
        return path

    def mount(self, target, content, mode=0o644):
        """The option that mounts a file with this content."""
        return f"--volume={self.file(secrets.token_hex(4), content, mode)}:{target}:ro"

    def once(self, *command, options=(), role="head", base=None, check=True, **where):
        """Run a container with no network to its end."""
        common = ["--rm", "--network=none", f"--label={self.label}", *options]
        chosen = where.get("image") or image(role, base or self.base)
        return run("docker", "run", *common, chosen, *command, check=check, timeout=120)

    def credentials(self, role, *, uid=0, password=None, old=None, domain="", **where):
        """The option that mounts this role's credentials."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o777)
        options = [self.mount("/run/secrets/poolpasswd", password or self.password), f"--volume={folder}:/out"]
        options += [f"--user={uid}", f"--env=POOL_DOMAIN={domain}"]
        options += [self.mount("/run/secrets/poolpasswd.old", old)] if old else []
        self.once("credentials", role, "/out", options=options, **where)
        return f"--volume={folder}:/run/secrets/condor:ro"

    def start(self, role, name=None, *, base=None, env=None, options=(), secret=None, command=None, **where):
        """`secret` is a mount option to use instead of the password, or "" for none."""
        name = name or role
        network = where.get("network") or self.network
        variables = {
            "CONDOR_HOST": "head",
            **({"NUM_CPUS": "2"} if role == "worker" else {}),
            **self.env,
            **(env or {}),
        }
        arguments = [f"--label={self.label}", f"--hostname={name}", f"--network={network}", "--no-healthcheck"]
        arguments += ["--network-alias=head"] if name == "head" and network != "none" else []
        arguments += [f"--env={key}={value}" for key, value in variables.items() if value is not None]
        secret = f"--volume={self.password_file}:/run/secrets/poolpasswd:ro" if secret is None else secret
        arguments += [secret] if secret else []
        command = (["mini"] if role == "mini" else []) if command is None else command
        chosen = where.get("image") or image(role, base or self.base)
        self.nodes[name] = Container(docker("run", "-d", *arguments, *options, chosen, *command), name)
        return self.nodes[name]

    def up(self, workers=2, *, role_credentials=False, uid=0, options=(), **settings):
        """Start a head, a submit node and workers, and wait for them."""
        roles = {"head": "head", "submit": "submit"} | {f"worker{n + 1}": "worker" for n in range(workers)}
        mounts = {role: self.credentials(role, uid=uid) for role in set(roles.values())} if role_credentials else {}
        for name, role in roles.items():
            if name not in self.nodes:
                self.start(role, name, secret=mounts.get(role), options=options, **settings)
        return self.wait()

    def wait(self):
        """One at a time, since asking slows the start. The newest tends to be the last to be ready."""
        for node in reversed(self.nodes.values()):
            node.wait_until_ready()
        return self

    def remove(self, name):
        self.nodes.pop(name).kill()

    def vacate(self, name):
        """Kill a node, and fill its address, so that its successor gets another."""
        address = self[name].address
        self.remove(name)
        options = [f"--label={self.label}", f"--network={self.network}", "--no-healthcheck"]
        docker("run", "-d", *options, image("init", self.base), "/bin/sh", "-c", "sleep 9999")
        return address

    def denials(self):
        """Every line in any node's log files that refuses someone.

        A node that stops may cut off a sign-in. The server then logs error 1002, or the client logs 1003 as if it had
        been refused. So only a server's 1003 counts, which says that the client tried every method.
        """
        refusal = "DENIED|Command not authorized|DC_AUTHENTICATE: .*AUTHENTICATE:1003"
        grep = f"grep -rE '{refusal}' /var/lib/htcondor/log"
        return [line for node in self.nodes.values() for line in node.sh(grep, check=False).splitlines()]

    def close(self):
        remove_containers(self.label)
        for kind in ("network", "volume"):
            if found := docker(kind, "ls", "-q", f"--filter=label={self.label}").split():
                docker(kind, "rm", *found, check=False)
        shutil.rmtree(self.folder, ignore_errors=True)
