"""What the start leaves behind for the supervisor and the later commands. It holds no secret."""

import json
from dataclasses import asdict, dataclass

from condorbox.rules.messages import Problem
from condorbox.rules.parsing import TRACKING_GIDS, Address
from entrypoint.system import files, paths

FILE = paths.RUN / "node.json"
# The supervisor makes these.
STOPPING = paths.RUN / "stopping"
HEADLESS = paths.RUN / "headless"
WEB_ID = TRACKING_GIDS[-1]  # the uid and gid of the web's service. No user can have that gid


@dataclass(frozen=True)
class Admission:
    """Which of the submit nodes' users a worker with shared folders or homes may run jobs as."""

    given: list[str]  # those that it has already, as NAME:UID:GID
    names: list[str] | None  # all that it may have, or None for any
    has_homes: bool
    own_names: list[str]  # of the daemons' and the slots' accounts
    own_ids: list[int]
    open_secrets: list[str]  # mounted files that only their modes keep from an account


@dataclass(frozen=True)
class Web:
    port: int  # of the pages and the API. Notebooks have the next
    has_tls: bool = False
    certificate_file: str | None = None  # the admin's
    key_file: str | None = None
    url: str | None = None
    notebook_url: str | None = None
    proxy_secret_file: str | None = None
    proxy_user_header: str = ""


@dataclass(frozen=True)
class Node:
    role: str
    head: Address | None  # None on the head itself
    port: int
    listen_port: int | None
    metrics_port: int | None
    broker: Address | None
    is_invited: bool
    auth: str
    domain: str
    key_names: list[str]  # of the keys that it holds, or has a token from
    issuers: list[str]  # the trust domains in which it can prove itself
    users: list[str]
    departed: list[str]  # users that it once had
    variables: dict[str, str]  # its settings as they were given, if its users may change
    limits_file: str | None
    submit_name: str
    drain_seconds: int
    history_seconds: int
    allocation_end: int | None
    gpus_given: str | None
    execute: str  # where sandboxes are
    shared_dirs: list[str]
    pods_service: str | None
    admission: Admission | None  # None if it has no user to learn of
    web: Web | None = None

    def serves(self, role: str) -> bool:
        return self.role in (role, "mini")

    def save(self) -> None:
        files.replace_text(FILE, json.dumps(asdict(self)))


def load() -> Node:
    try:
        fields = json.loads(FILE.read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        raise Problem("no node has started in this container yet. If it stays so, read the container's log") from None
    kinds = {"head": Address, "broker": Address, "admission": Admission, "web": Web}
    return Node(**fields | {name: kind(**fields[name]) for name, kind in kinds.items() if fields[name]})
