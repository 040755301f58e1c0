"""Work out the values that config.d/ leaves open, and check the whole once the user's part is in."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from entrypoint import checks, compat, condor, environment, parsing, paths
from entrypoint.accounts import Account
from entrypoint.messages import Problem
from entrypoint.settings import Settings

METHODS = {"password": "PASSWORD", "idtokens": "IDTOKENS", "both": "IDTOKENS, PASSWORD"}


# A macro starts with $ and then a bracket or a name. So both of these end the quote after each $.


def string(text: str) -> str:
    """A ClassAd string, as a config file spells it. The text has no backslash: see parsing.label."""
    quoted = '"' + text.replace('"', '\\"').replace("$", '$", "') + '"'
    return f"strcat({quoted})" if "$" in text else quoted


def variables(pairs: Mapping[str, str]) -> str:
    """The inside of an environment in HTCondor's double-quoted syntax."""
    texts = (f"{name}={value}".replace("'", "''").replace('"', '""') for name, value in pairs.items())
    return " ".join("'" + text.replace("$", "'$'") + "'" for text in texts)


def values(settings: Settings, domain: str, daemon: Account, cpus: int, memory: int) -> dict[str, object]:
    """The CONDORBOX_ macros. Those that are None stay undefined."""
    return {
        **{f"IS_{role.upper()}": settings.serves(role) for role in ("head", "submit", "worker")},
        "IS_MINI": settings.role == "mini",
        "IS_ROOT": os.geteuid() == 0,
        "HEAD": settings.head,
        "DOMAIN": domain,
        "METHODS": METHODS[settings.auth],
        "ACCEPTS_PASSWORD": settings.auth != "idtokens",
        "ANONYMOUS_SLOT_LIST": settings.anonymous_slot_list,
        "DAEMON_USER": daemon.name,
        "DAEMON_IDS": f"{daemon.uid}.{daemon.gid}",
        "DESCRIPTORS": checks.descriptor_limit(),
        "NODE_ID": os.urandom(6).hex(),
        "NODE_DOMAIN": settings.node_domain,
        "CCB": settings.ccb,
        "SUBMIT_NAME": settings.submit_name,
        "JOB_LEASE": settings.job_lease,
        "CPUS": cpus,
        "MEMORY": memory,
        "RESERVED_DISK": settings.reserved_disk,
        "SINGLE_SLOT": settings.single_slot,
        "SLOT_USER": settings.slot_user,
        "DEDICATED_SCHEDULER": settings.dedicated_scheduler,
        "OS_IMAGE": string(settings.os_image) if settings.os_image else None,
        "OWNER_ONLY": settings.owner_only,
        "IDLE_SHUTDOWN": settings.idle_shutdown or None,
        "METRICS_PORT": settings.metrics_port,
    }


def add(macros: Mapping[str, object]) -> None:
    with paths.VALUES.open("a", errors="surrogateescape") as file:
        file.writelines(f"CONDORBOX_{name} = {value}\n" for name, value in macros.items() if value is not None)


def advertise_the_door() -> None:
    """config.d/20-network.conf says why."""
    port = parsing.DOOR_PORT
    (paths.RUN / "door.ad").write_text(f'MyAddress = "<127.0.0.1:{port}?addrs=127.0.0.1-{port}&noUDP>"\n')


def copy_root_config() -> None:
    """Users' tools read the config too, and cannot look into /root."""
    for path in compat.files_in(compat.OFFICIAL_CONFIG):
        if path.suffix == ".conf":
            shutil.copyfile(path, paths.RUN / "config.d" / path.name)


@dataclass(frozen=True)
class Effective:
    """What came of the config, the user's included."""

    head: parsing.Address | None
    domain: str
    cpus: int


def verify(settings: Settings, container: Mapping[str, str]) -> Effective:
    knobs = ("COLLECTOR_HOST", "TRUST_DOMAIN", "CONDORBOX_JOB_ACCOUNTS")
    reply = condor.run("condor_config_val", *knobs, environment=environment.for_daemons(container))
    if "Not defined: COLLECTOR_HOST" in reply.errors:
        raise Problem("CONDOR_HOST is not set, so this node cannot find the head. Set it to the head's name")
    if not reply.ok:
        cause = " ".join(reply.errors.replace(str(paths.RUN / "config.d"), str(compat.OFFICIAL_CONFIG)).split())
        raise Problem(f"HTCondor cannot read its config: {cause}. Mend that file")
    collectors, domain, cpus = reply.output.splitlines()
    try:
        head = parsing.address(parsing.items(collectors)[0].partition("?")[0])
        return Effective(None if settings.serves("head") else head, domain, parsing.cpus(cpus))
    except ValueError as error:
        raise Problem(f"the config's COLLECTOR_HOST ({collectors}) or NUM_CPUS ({cpus}) {error}") from None
