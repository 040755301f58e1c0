"""What the start leaves behind for the supervisor and the later commands. It holds no secret."""

import json
from dataclasses import asdict, dataclass

from entrypoint.settings.parsing import Address
from entrypoint.system import paths
from entrypoint.system.messages import Problem

FILE = paths.RUN / "node.json"
# The supervisor makes these.
STOPPING = paths.RUN / "stopping"
HEADLESS = paths.RUN / "headless"


@dataclass(frozen=True)
class Node:
    role: str
    head: Address | None  # None on the head itself
    broker: Address | None
    auth: str
    domain: str
    key_names: list[str]  # of the keys that it holds, or has a token from
    issuers: list[str]  # the trust domains in which it can prove itself
    users: list[str]
    submit_name: str
    drain_seconds: int
    gpus_given: str | None

    def serves(self, role: str) -> bool:
        return self.role in (role, "mini")

    def save(self) -> None:
        FILE.write_text(json.dumps(asdict(self)))


def load() -> Node:
    try:
        fields = json.loads(FILE.read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        raise Problem("no node has started in this container yet. If it stays so, read the container's log") from None
    return Node(**fields | {name: Address(**fields[name]) for name in ("head", "broker") if fields[name]})
