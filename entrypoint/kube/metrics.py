"""The autoscaler's own metrics, for Prometheus. The runtime has no room for its client library."""

import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from entrypoint.kube.state import Group
from entrypoint.system import network

PREFIX = "condorbox_autoscaler"
OF_A_GROUP: dict[str, tuple[str, Callable[[Group], int]]] = {
    "pods": (
        "Pods that it has asked for",
        lambda g: len(g.pods) + (g.deployment.replicas if g.deployment else g.maximum),
    ),
    "workers": ("Those that have joined the pool", lambda g: len(g.workers) + sum(bool(pod.worker) for pod in g.pods)),
    "image_pods": ("Pods on users' images", lambda g: len(g.pods)),
    "max_pods": ("The most that it may have", lambda g: g.maximum),
    "stalled": ("1 if it cannot grow", lambda g: int(bool(g.trouble))),
}


def page(groups: Mapping[str, Group], last_round: float) -> str:
    series = {"last_round_timestamp_seconds": ("When a round last succeeded", {"": int(last_round)})}
    for name, (meaning, measure) in OF_A_GROUP.items():
        series[name] = meaning, {f'{{group="{label}"}}': measure(group) for label, group in groups.items()}
    lines = []
    for name, (meaning, values) in series.items():
        lines += [f"# HELP {PREFIX}_{name} {meaning}", f"# TYPE {PREFIX}_{name} gauge"]
        lines += [f"{PREFIX}_{name}{labels} {value}" for labels, value in values.items()]
    return "".join(f"{line}\n" for line in lines)


def serve(port: int, text: Callable[[], str]) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text().encode())

    server = ThreadingHTTPServer(("", port), Handler, bind_and_activate=False)  # it would take only IPv4
    server.socket.close()
    server.socket = network.serve_everywhere(port)
    threading.Thread(target=server.serve_forever, daemon=True).start()
