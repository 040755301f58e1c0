"""What the mini image adds to a base, so that a Dockerfile can use it as it would htcondor/mini.

A build runs nothing in the base, so the accounts are added here, to the base's own files.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from condorbox.images.sources import CONTENTS, IMAGES, read

PASSWD, GROUP = "/etc/passwd", "/etc/group"
SHELLS = ("/bin/bash", "/bin/sh")
# A folder that is copied takes the place of a link, so ours go where these lead.
FOLDERS = ("/usr/bin", "/usr/sbin", "/var/log", "/home")
BASE_PATHS = (PASSWD, GROUP, *SHELLS, *FOLDERS)
OUR_SHELL = "/opt/htcondor/libexec/sh"

Base = Mapping[str, tuple[str, bytes]]  # those of BASE_PATHS that it has: where each leads, and a file's content


@dataclass(frozen=True)
class Additions:
    files: Mapping[str, bytes]  # by their path in the build context
    links: Mapping[str, str]
    owner: str  # submituser's, as UID:GID
    homes: str


def _ids(table: list[bytes]) -> dict[bytes, list[bytes]]:
    """By name: an account's uid and gid, or a group's gid and members. The first entry of a name counts."""
    rows = (line.split(b":") for line in reversed(table))
    return {row[0]: row[2:4] for row in rows if len(row) >= 4}


def accounts(base: Base) -> tuple[bytes, bytes]:
    """The base's passwd and group, with the names that they lack. What they have stays as it is."""
    passwd, group = (base[path][1].splitlines() if path in base else [] for path in (PASSWD, GROUP))
    shell = next((path for path in SHELLS if path in base), OUR_SHELL)
    # The daemons' is a system account, so that `useradd` carries on from submituser.
    wanted = (
        (b"root", 0, f"/root:{shell}"),
        (b"condor", 64, "/nonexistent:/usr/sbin/nologin"),
        (b"submituser", 1000, f"/home/submituser:{shell}"),
    )
    for name, first, rest in wanted:
        users, groups = _ids(passwd), _ids(group)
        taken = {*itertools.chain(*users.values()), *(gid for gid, _ in groups.values())} if first else set()
        free = next(number for number in (b"%d" % n for n in itertools.count(first)) if number not in taken)
        gid = groups[name][0] if name in groups else users[name][1] if name in users else free
        if name not in users:
            # Not "x", for which su would want an entry in /etc/shadow.
            passwd.append(b":".join((name, b"*", free, gid, name, rest.encode())))
        if name not in groups:  # COPY --chown=NAME looks for a group of that name too
            group.append(b"%s:x:%s:" % (name, gid))
    return b"\n".join([*passwd, b""]), b"\n".join([*group, b""])


def additions(base: Base) -> Additions:
    passwd, group = accounts(base)
    programs, daemons, logs, homes = (
        base[path][0] if path in base and base[path][0].isprintable() else path for path in FOLDERS
    )
    master = read(IMAGES / "mini/condor_master")
    files = {f"own{PASSWD}": passwd, f"own{GROUP}": group, "own/etc/condor/config.d/.keep": b""}
    files["homes/submituser/.keep"] = b""
    files |= {f"own{folder}/condor_master": master for folder in (programs, daemons)}
    # /usr/bin is on every PATH, whatever su, sudo or a later ENV make of it.
    links = {f"own{programs}/{tool}": f"/opt/htcondor/bin/{tool}" for tool in (*CONTENTS["tools"], "condorbox-node")}
    links[f"own{logs}/condor"] = "/var/lib/htcondor/log"
    uid, gid = map(int, _ids(passwd.splitlines())[b"submituser"])
    return Additions(files, links, f"{uid}:{gid}", homes)
