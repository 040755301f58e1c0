"""Today's engines, each in a container on an internal network, and the outside world as they see it."""

import http.server
import json
import os
import re
import ssl
import threading
from contextlib import contextmanager
from pathlib import Path

import requests

from condorbox.images import bootstrap
from tests.support import bases, gpus
from tests.support.pools import Container
from tests.support.shell import condorbox, docker, pipe, run, wait_for

# Docker 28 with each of its image stores, and Podman 5.
KINDS = ("containerd", "overlay2", "podman")
REGISTRY = "127.0.0.1:5000"
# Not --privileged, which fails on a machine that lacks CAP_SYS_RESOURCE.
POWERS = (
    *("--cap-add=ALL", "--cap-drop=SYS_RESOURCE", "--cgroupns=private", "--device=/dev/net/tun"),
    *(f"--security-opt={what}=unconfined" for what in ("seccomp", "apparmor", "systempaths")),
)


class Outside(http.server.BaseHTTPRequestHandler):
    """The host's Debian mirror, under /debian and /snapshots/ID, and a registry that refuses every pull."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = 200, b"{}"
        if path := re.fullmatch(r"/(?:debian|snapshots/\w+)(/.*)", self.path):
            reply = requests.get(self.server.mirror + path[1], timeout=100)
            status, body = reply.status_code, reply.content
        elif "/manifests/" in self.path:
            limited = "limited" in self.path
            code, text = ("TOOMANYREQUESTS", "100 pulls an hour") if limited else ("DENIED", "ask the lab for access")
            status, body = 429 if limited else 403, json.dumps({"errors": [{"code": code, "message": text}]}).encode()
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def outside(address, tls=None):
    with http.server.ThreadingHTTPServer((address, 0), Outside) as server:
        server.asked, server.mirror = [], bootstrap.mirror().rstrip("/")
        server.address = f"{address}:{server.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls["certificate"], tls["key"])
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class Inner(Container):
    """A container of one of these engines."""

    def __init__(self, engine, container):
        super().__init__(container, container)
        self.engine = engine

    def command(self, user):
        return ["docker", "--host", self.engine.host, *super().command(user)[1:]]

    def wait_until_ready(self):
        wait_for(f"{self.name} to be ready", self.ready, pause=1)
        return self


class Engine:
    """It sees the pool's folder at the same path, and ends with the pool."""

    def __init__(self, pool, kind, outside="127.0.0.1:1"):
        self.kind, self.pool, self.is_podman = kind, pool, kind in ("podman", "rootless")
        pool.folder.chmod(0o755)
        socket = pool.folder / kind / "engine.sock"
        socket.parent.mkdir()
        self.host = f"unix://{socket}"
        self.env = {name: value for name, value in os.environ.items() if name != "CONDORBOX_DEBIAN_FROM"}
        self.env["DOCKER_HOST"] = self.host
        script = Path(__file__).with_name("engine.sh")
        options = [
            *POWERS,
            "--tmpfs=/run:exec",
            f"--volume={pool.folder}:{pool.folder}",
            f"--volume={script}:/serve:ro",
        ]
        options += [f"--volume=/var/lib/{name}" for name in ("docker", "containerd", "containers", "registry")]
        command = ["catatonit", "--", "sh", "/serve", kind, socket, outside]
        self.machine = pool.start(
            "engine", kind, image=bases.image("engines"), secret="", options=options, command=command
        )

        def answers():
            assert self.machine.inspect()["State"]["Running"], self.machine.logs()
            return socket.exists() and self.docker("version", "--format={{.Server.Version}}", check=False)

        self.version = wait_for(f"{kind} to answer", answers)

    def docker(self, *arguments, **options):
        return docker("--host", self.host, *arguments, **options)

    def own(self, *arguments, **options):
        """Run the engine's own command, which has features that Docker's API lacks."""
        program = ["podman", "--url", self.host] if self.is_podman else ["docker", "--host", self.host]
        return self.machine.run(*program, *arguments, check=True, **options).stdout.strip()

    def condorbox(self, *arguments, env=None, **options):
        return condorbox(*arguments, env=self.env | (env or {}), timeout=800, **options)

    def load(self, *images):
        """From the host's engine."""
        pipe(["docker", "save", *images], ["docker", "--host", self.host, "load"])

    def publish(self, image, name):
        """Put one of its images in its registry."""
        self.docker("tag", image, f"{REGISTRY}/{name}")
        self.docker("push", f"{REGISTRY}/{name}")
        self.docker("rmi", f"{REGISTRY}/{name}")

    def add_gpus(self):
        """Two of the mock driver's, as a CDI device."""
        driver = {"hostPath": str(gpus.driver(self.pool.folder)), "containerPath": "/usr/lib64/libcuda.so.1"}
        device = {"name": "all", "containerEdits": {"mounts": [driver | {"options": ["bind", "ro"]}]}}
        spec = json.dumps({"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [device]})
        self.machine.run("sh", "-c", "mkdir -p /etc/cdi; cat >/etc/cdi/nvidia.json", input=spec, check=True)

    def start(self, image, *command, options=()):
        return Inner(self, self.docker("run", "-d", "--network=none", *options, image, *command))

    def wget(self, url):
        """On the engine's own machine."""
        return run(*self.machine.command(None), "busybox", "wget", "-qO-", url, check=False).stdout
