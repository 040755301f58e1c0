"""A node's settings, parsed once. docs/settings.md describes them, and a test holds the two together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entrypoint import compat, parsing
from entrypoint.messages import Problem

ROLES = ("head", "submit", "worker", "mini")
DEFAULT_DOMAIN = "pool.internal"
DEFAULT_PASSWORD_FILE = Path("/run/secrets/poolpasswd")
DEFAULT_CREDENTIALS_DIR = Path("/run/secrets/condor")
MAX_LENGTH = 4096

PARSERS: Mapping[str, Callable[[str], Any]] = {
    "CONDOR_HOST": parsing.address,
    "POOL_PASSWORD_FILE": parsing.absolute_path,
    "POOL_OLD_PASSWORD_FILE": parsing.absolute_path,
    "POOL_CREDENTIALS_DIR": parsing.absolute_path,
    "POOL_AUTH": parsing.choice("password", "idtokens", "both"),
    "POOL_DOMAIN": parsing.domain,
    "NUM_CPUS": parsing.cpus,
    "MEMORY": parsing.mebibytes(32),
    "RESERVED_DISK": parsing.mebibytes(0),
    "WORKER_SLOTS": parsing.choice("partitionable", "single"),
    "SUBMIT_USER": parsing.users,
    "SUBMIT_NAME": parsing.domain,
    "DEDICATED_SCHEDULER": parsing.domain,
    "OS_IMAGE": parsing.label,
    "DRAIN_SECONDS": parsing.seconds(0),
    "JOB_LEASE_SECONDS": parsing.seconds(20),
    "PRIVATE_VARIABLES": parsing.items,
    "METRICS_PORT": parsing.whole_number(1024, 65535),
    "CCB_ADDRESS": parsing.address,
    "OWNER_ONLY": parsing.account,
    "HTCONDOR_AUTO_SHUTDOWN": parsing.seconds(0),
    "NODE_DOMAIN": parsing.domain,
    "HTCONDOR_USER": parsing.account,
    "SLOT_USER": parsing.account,
    "INIT_USER": str,
    "CONDOR_SERVICE_HOST": parsing.address,
    "USE_POOL_PASSWORD": parsing.flag,
}


@dataclass(frozen=True)
class Secrets:
    """Where this node's secrets are."""

    password: Path | None
    old_password: Path | None
    credentials: Path | None
    stored_keys: Mapping[str, Path]
    tokens: tuple[Path, ...]


@dataclass(frozen=True)
class Settings:
    role: str
    head: parsing.Address | None
    secrets: Secrets
    auth: str
    domain: str | None
    anonymous_slot_list: bool
    cpus: int | None
    memory: int | None
    reserved_disk: int
    single_slot: bool
    users: tuple[str, ...]
    users_given: bool
    daemon_user: str
    slot_user: str | None
    submit_name: str
    dedicated_scheduler: str | None
    os_image: str
    drain_seconds: int
    job_lease: int
    private_variables: tuple[str, ...]
    metrics_port: int | None
    ccb: parsing.Address | None
    owner_only: str | None
    idle_shutdown: int
    node_domain: str | None
    hooks: tuple[Path, ...]

    def serves(self, role: str) -> bool:
        return self.role in (role, "mini")


def parse(name: str, text: str, parser: Callable[[str], Any]) -> Any:
    try:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"is longer than {MAX_LENGTH} characters. Shorten it")
        if not text.isprintable():
            raise ValueError("holds a control character. Write it on one line, in plain text")
        return parser(text)
    except ValueError as error:
        # Someone may have put the password itself where its path belongs.
        shown = "" if "PASSWORD_FILE" in name else f"={text[:60]!r}"
        raise Problem(f"{name}{shown} {error}") from None


def values(environment: Mapping[str, str]) -> dict[str, Any]:
    """The settings that are given. Blank ones count as not given."""
    texts = {name: environment.get(name, "").strip() for name in PARSERS}
    return {name: parse(name, text, PARSERS[name]) for name, text in texts.items() if text}


def secrets(given: Mapping[str, Any]) -> Secrets:
    def chosen(name: str, *defaults: Path) -> Path | None:
        return Path(given[name]) if name in given else next(filter(compat.present, defaults), None)

    password = chosen("POOL_PASSWORD_FILE", DEFAULT_PASSWORD_FILE, compat.PRP_PASSWORD)
    return Secrets(
        password=password,
        old_password=chosen("POOL_OLD_PASSWORD_FILE", Path(f"{password or DEFAULT_PASSWORD_FILE}.old")),
        credentials=chosen("POOL_CREDENTIALS_DIR", DEFAULT_CREDENTIALS_DIR),
        stored_keys=compat.stored_keys(),
        tokens=compat.token_files(),
    )


def load(role: str, head: str | None, environment: Mapping[str, str]) -> Settings:
    given = values(environment)
    if head is not None:
        given["CONDOR_SERVICE_HOST"] = parse("HEAD", head.strip(), parsing.address)
    layout = compat.layout(environment, given)
    value = compat.translate(role, layout, given)

    # Set-ups made for the official images may name the head in a config file instead.
    if role in ("submit", "worker") and "CONDOR_HOST" not in value and layout != "official":
        raise Problem(f"CONDOR_HOST is not set, so this {role} node cannot find the head. Set it to the head's name")
    if value.get("SLOT_USER") and value["WORKER_SLOTS"] != "single":
        raise Problem("SLOT_USER names one account, which jobs in several slots cannot share. Unset it")
    if value.get("SUBMIT_NAME") == "none":
        raise Problem("SUBMIT_NAME='none' would leave workers no way to name this node. Choose another name")
    if value.get("METRICS_PORT") in (parsing.PORT, parsing.DOOR_PORT):
        raise Problem(
            f"METRICS_PORT={value['METRICS_PORT']} is one of the node's own ports. Choose another, such as 9118"
        )

    auth, submit_name = value.get("POOL_AUTH", "both"), value.get("SUBMIT_NAME", "submit")
    scheduler = value.get("DEDICATED_SCHEDULER", submit_name if role == "mini" else "submit")
    return Settings(
        role=role,
        head=value.get("CONDOR_HOST") if role in ("submit", "worker") else None,
        secrets=secrets(value),
        auth=auth,
        domain=value.get("POOL_DOMAIN"),
        anonymous_slot_list=auth == "password" or (layout == "official" and "POOL_AUTH" not in given),
        cpus=value.get("NUM_CPUS"),
        memory=value.get("MEMORY"),
        reserved_disk=value.get("RESERVED_DISK", 0),
        single_slot=value.get("WORKER_SLOTS") == "single",
        users=value.get("SUBMIT_USER", ("user1",)),
        users_given="SUBMIT_USER" in given,
        daemon_user=value.get("HTCONDOR_USER", "condor"),
        slot_user=value.get("SLOT_USER"),
        submit_name=submit_name,
        dedicated_scheduler=None if scheduler == "none" else scheduler,
        os_image=value.get("OS_IMAGE") or parse("CONDORBOX_BASE", environment.get("CONDORBOX_BASE", ""), parsing.label),
        drain_seconds=value.get("DRAIN_SECONDS", 5),
        job_lease=value.get("JOB_LEASE_SECONDS", 480),
        private_variables=value.get("PRIVATE_VARIABLES", ()),
        metrics_port=value.get("METRICS_PORT") if role == "head" else None,
        ccb=value.get("CCB_ADDRESS") if role != "mini" else None,
        owner_only=value.get("OWNER_ONLY"),
        idle_shutdown=value.get("HTCONDOR_AUTO_SHUTDOWN", 0) if role == "worker" else 0,
        node_domain=value.get("NODE_DOMAIN"),
        hooks=tuple(filter(compat.present, compat.HOOKS)),
    )
