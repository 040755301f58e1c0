"""Work out the values that config.d/ leaves open, and check the whole once the user's part is in."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from condorbox.rules import images, parsing
from condorbox.rules.messages import Problem
from entrypoint.condor import tools
from entrypoint.profiles import official
from entrypoint.scheduling import limits_file
from entrypoint.security import clients
from entrypoint.security.credentials import METHODS
from entrypoint.settings import environment, quoting, setting, user_limits
from entrypoint.settings.declarations import Settings
from entrypoint.startup.accounts import Accounts
from entrypoint.startup.config import user_files
from entrypoint.system import files, limits, network, paths


def write(settings: Settings, people: Accounts, homes_id: str | None) -> None:
    """The CONDORBOX_ macros: the settings' own, and those that are worked out."""
    daemon, image = people.daemon, images.parse(settings.os_image or "")
    _add(
        {
            **setting.macros(replace(settings, daemon_user=daemon.name)),
            **{f"IS_{role.upper()}": settings.serves(role) for role in ("head", "submit", "worker")},
            "IS_MINI": settings.role == "mini",
            "IS_CLOSED": settings.role == "mini",
            "HAS_OWNERS": settings.shares_files,
            "LEARNS_USERS": settings.learns_users,
            "HOMES_ID": homes_id or "",
            "LEASE_IS_GIVEN": "JOB_LEASE_SECONDS" in settings.given,
            "RUNS_AS_OWNERS": settings.runs_jobs_as_owners and settings.serves("worker") and os.geteuid() == 0,
            "IS_ROOT": os.geteuid() == 0,
            "METHODS": METHODS[settings.auth],
            "ACCEPTS_PASSWORD": settings.auth != "idtokens",
            "ANONYMOUS_SLOT_LIST": settings.auth == "password",
            "DAEMON_IDS": f"{daemon.uid}.{daemon.gid}",
            "IMAGE_SPELLINGS": quoting.string(image.spellings()) if image else "",
            "SHARES_TMP": any(str(folder).startswith("/tmp") for folder in settings.shared_dirs or ()),
            "DESCRIPTORS": limits.descriptors(),
            "RECORD_SEPARATOR": "\x1e",  # between the lines of a transform that a job carries
            "HAS_ANOTHER_PORT": settings.port != parsing.PORT,
            "HOST_NAME": network.own_name(),
            "NODE_ID": os.urandom(6).hex(),
            **settings.profile.macros(settings.given),
        }
    )
    name_users(people, ())
    if settings.limits_file:
        limits_file.configure(user_limits.read(settings.limits_file))
    if settings.role == "submit":
        clients.apply_revocations()
    if settings.ccb and settings.role == "head":
        port = parsing.RELAY_PORT  # config.d/20-network.conf says why
        (paths.RUN / "relay.ad").write_text(f'MyAddress = "<127.0.0.1:{port}?addrs=127.0.0.1-{port}&noUDP>"\n')


def name_users(people: Accounts, departed: Iterable[str]) -> None:
    """A later definition replaces an earlier one."""
    owners, users = (user.identity for user in people.users), (user.name for user in people.users)
    _add({"GROUPS": ",".join(user.with_groups for user in people.users if user.groups)})
    _add({"OWNERS": ",".join(owners), "USERS": ",".join(users), "DEPARTED": ",".join(departed)})


def _add(macros: Mapping[str, object]) -> None:
    with paths.VALUES.open("a", errors="surrogateescape") as file:
        file.writelines(f"CONDORBOX_{name} = {value}\n" for name, value in macros.items())


@dataclass(frozen=True)
class Effective:
    """What came of the config, the user's included."""

    head: parsing.Address | None
    domain: str
    cpus: int
    execute: str


def complete(settings: Settings, container: Mapping[str, str]) -> Effective:
    """Add what hooks may have changed, and have HTCondor read it all."""
    # Users' tools read the config too, and cannot look into /root.
    for path in files.files_in(official.CONFIG):
        if path.suffix == ".conf":
            shutil.copyfile(path, user_files.COPIES / path.name)
    if settings.serves("worker"):
        variables = environment.for_jobs(container, settings.private_variables)
        _add({"MOVES_CACHES": settings.role == "worker" and "XDG_CACHE_HOME" not in variables})
        _add({"JOB_ENVIRONMENT": quoting.variables(variables)})
        if "\\" not in (search := variables.get("PATH", "\\")):
            _add({"JOB_PATH": quoting.string(search.replace("'", "''"))})
    user_files.check(list(filter(settings.serves, ("head", "submit", "worker"))), environment.for_daemons(container))
    return _verify(settings, container)


def _verify(settings: Settings, container: Mapping[str, str]) -> Effective:
    knobs = ("COLLECTOR_HOST", "TRUST_DOMAIN", "CONDORBOX_JOB_ACCOUNTS", "EXECUTE")
    reply = tools.run("condor_config_val", *knobs, environment=environment.for_daemons(container))
    if "Not defined: COLLECTOR_HOST" in reply.errors:
        raise Problem("CONDOR_HOST is not set, so this node cannot find the head. Set it to the head's name")
    if not reply.ok:
        cause = " ".join(user_files.as_the_user_knows(reply.errors).split())
        raise Problem(f"HTCondor cannot read its config: {cause}. Fix that file")
    collectors, domain, cpus, execute = reply.output.splitlines()
    _add({"HAS_ONE_PLAIN_HEAD": len(parsing.items(collectors)) == 1 and "?" not in collectors})
    try:
        head = parsing.address(parsing.items(collectors)[0].partition("?")[0])
        return Effective(None if settings.serves("head") else head, domain, parsing.cpus(cpus), execute)
    except ValueError as error:
        raise Problem(f"the config's COLLECTOR_HOST ({collectors}) or NUM_CPUS ({cpus}) {error}") from None
