"""Read names, addresses, sizes and times as people type them.

A parser raises ValueError with the end of a sentence, such as "is not a size". `named` adds the beginning.
"""

import ipaddress
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from condorbox.rules.messages import Problem

PORT = 9618
RELAY_PORT = 9619  # see network/broker_relay.py
MAX_CPUS = 4096
MAX_LENGTH, MAX_USERS_LENGTH = 4096, 65536
# config.d/45-shared-folders.conf gives each job one of these. systemd keeps them for a like use, so no person has one.
TRACKING_GIDS = range(61184, 65520)
ACCOUNT = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.-]{0,31}")
_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_NUMBER = r"([0-9]{1,18}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"
T = TypeVar("T")


@dataclass(frozen=True)
class Address:
    host: str
    port: int = PORT

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class User:
    name: str
    ids: tuple[int, int] | None = None  # a uid and a gid
    groups: tuple[int, ...] = ()  # the gids of its other groups

    @property
    def numbers(self) -> tuple[int, ...]:
        return (*(self.ids or ()), *self.groups)

    def __str__(self) -> str:
        return ":".join(map(str, (self.name, *self.numbers)))


def named(name: str, text: str, parser: Callable[[str], T]) -> T:
    """Parse, or raise a Problem that names what the text was given for."""
    try:
        if len(text) > (longest := MAX_USERS_LENGTH if parser is users else MAX_LENGTH):
            raise ValueError(f"is longer than {longest} characters. Shorten it")
        if not text.isprintable():
            raise ValueError("holds a control character. Write it on one line, in plain text")
        return parser(text)
    except ValueError as error:
        # Someone may have put the password itself where its path belongs.
        shown = "" if "PASSWORD_FILE" in name else f"{' ' if name.startswith('-') else '='}{text[:60]!r}"
        raise Problem(f"{name}{shown} {error}") from None


def domain(text: str) -> str:
    name = text.lower()
    if len(name) > 253 or not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name):
        raise ValueError("is not a DNS-style name. Use letters, digits, dots and dashes")
    return name


def queue_name_or_none(text: str) -> str | None:
    return None if text.lower() == "none" else domain(text)


def queue_name(text: str) -> str:
    if not (name := queue_name_or_none(text)):
        raise ValueError("would leave workers no way to name this node. Choose another name")
    return name


def address(text: str, usual_port: int = PORT) -> Address:
    parts = re.fullmatch(r"(?:\[(?P<v6>[0-9a-fA-F:.]+)\]|(?P<name>[^:]+?)\.?)(?::(?P<port>[0-9]{1,5}))?", text)
    try:
        if not parts:
            return Address(str(ipaddress.IPv6Address(text.replace("%", "?"))), usual_port)
        host = str(ipaddress.IPv6Address(parts["v6"])) if parts["v6"] else domain(parts["name"])
        return Address(host, whole_number(1, 65535)(parts["port"] or str(usual_port)))
    except ValueError:
        raise ValueError("is not an address. Write host or host:port") from None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def address_or_none(text: str) -> Address | None:
    return None if text.lower() == "none" else address(text)


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", text) or not lowest <= int(text) <= highest:
            raise ValueError(f"is not a whole number from {lowest} to {highest}")
        return int(text)

    return parse


def spare_port(text: str) -> int:
    if (port := whole_number(1024, 65535)(text)) in (PORT, RELAY_PORT):
        raise ValueError("is one of the node's own ports. Choose another, such as 9118")
    return port


def two_ports(text: str) -> int:
    """The first of two that are next to each other."""
    if (port := spare_port(text)) in (PORT - 1, 65535):
        raise ValueError("needs the next port too, which it cannot have. Choose another, such as 8443")
    return port


def origin(text: str) -> str:
    """As a browser spells it in the header Origin."""
    if not (parts := re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?", text.lower())):
        raise ValueError("is not a site's address, with no path. Write it like https://pool.example.org")
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{port if port != {'http': ':80', 'https': ':443'}[scheme] else ''}"


def own_port(text: str) -> int:
    if (port := whole_number(0, 65535)(text)) == RELAY_PORT:
        raise ValueError("is kept for the relay to the head. Choose another, or 0 for any free one")
    return port


def seconds(lowest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        parts = re.fullmatch(r"([0-9]{1,8}) *([smhd]?)", text.lower())
        value = int(parts[1]) * {"m": 60, "h": 3600, "d": 86400}.get(parts[2], 1) if parts else -1
        if not lowest <= value <= 365 * 86400:
            raise ValueError(f"is not a time from {lowest} seconds to a year. Write it like 90, 10m, 12h or 7d")
        return value

    return parse


def seconds_or_never(text: str) -> int | None:
    return seconds(0)(text) or None


def cpu_limit(text: str) -> float:
    parts = re.fullmatch(rf"{_NUMBER}(m?)", text)
    value = float(parts[1]) / (1000 if parts[2] else 1) if parts else 0.0
    if not 0 < value <= MAX_CPUS:
        raise ValueError(f"is not a number of CPUs up to {MAX_CPUS}. Write it like 2 or 1.5")
    return int(value) if value.is_integer() else value


def cpus(text: str) -> int:
    """HTCondor counts whole CPUs, so a fraction is rounded down, but not below 1."""
    return max(1, int(cpu_limit(text)))


def mebibytes(lowest: int) -> Callable[[str], int]:
    """Units are powers of 1024 however they are spelt, as in HTCondor and Docker."""

    def parse(text: str) -> int:
        parts = re.fullmatch(rf"{_NUMBER} *(?:([kmgt])i?b?)?", text.lower())
        if not parts:
            raise ValueError("is not a size. Write MiB, like 4096, or add a unit, like 4Gi")
        value = int(float(parts[1]) * 1024 ** ("kmgt".index(parts[2] or "m") - 1))
        if not lowest <= value <= 64 * 1024**2:
            raise ValueError(f"is not a size from {lowest} MiB to 64 TiB. A bare number counts MiB, or write 4Gi")
        return value

    return parse


def choice(*options: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in options:
            raise ValueError(f"is not one of {', '.join(options)}")
        return text.lower()

    return parse


def switch(*, off: str, on: str) -> Callable[[str], bool]:
    return lambda text: choice(off, on)(text) == on


def flag(text: str) -> bool:
    yes = ("yes", "true", "on", "1")
    return choice(*yes, "no", "false", "off", "0")(text) in yes


def account(text: str) -> str:
    if not ACCOUNT.fullmatch(text):
        raise ValueError("is not an account name. Start with a letter, and use at most 32 letters, digits, . _ -")
    if text.lower() == "root":
        raise ValueError("may not be root. Choose another name")
    return text


def items(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for item in re.split(r"[,\s]+", text) if item))


def user(text: str) -> User:
    name, *numbers = text.split(":")
    if not all(re.fullmatch("[0-9]{1,10}", number) for number in numbers):
        raise ValueError("has an entry that is not NAME or NAME:UID[:GID...]. Write it like alice:1000,bob")
    if re.fullmatch("condor|condor_pool|nobody|slot.*", name.lower()):
        raise ValueError("names an account that HTCondor keeps for itself (condor, nobody, slot...). Rename it")
    if not numbers:
        return User(account(name))
    uid, (gid, *groups) = int(numbers[0]), dict.fromkeys(map(int, numbers[1:] or numbers))
    if not all(0 < number < 2**31 for number in (uid, gid, *groups)):
        raise ValueError(f"gives {name} an id that is root's, or too large. Use one from 1 to {2**31 - 1}")
    if any(each in TRACKING_GIDS for each in (gid, *groups)):
        raise ValueError(f"gives {name} a gid that marks jobs. Use none from {TRACKING_GIDS[0]} to {TRACKING_GIDS[-1]}")
    return User(account(name), (uid, gid), tuple(groups))


def users(text: str) -> tuple[User, ...]:
    found = tuple(dict.fromkeys(map(user, items(text))))
    names = [each.name for each in found]
    if not names or len(names) > 1000:
        raise ValueError("does not name from 1 to 1000 accounts. Write it like alice,bob")
    if len({name.lower() for name in names}) < len(names):
        raise ValueError("has one name twice, or names that differ only in case, which HTCondor mixes up. Rename one")
    return found


def owner(text: str) -> tuple[int, int]:
    """A uid and a gid, which is -1 if none is named."""
    ids = re.fullmatch(r"([0-9]{1,10})(?:[:.]([0-9]{1,10}))?", text)
    if not ids or max(map(int, ids.groups("0"))) >= 2**32 - 1:
        raise ValueError("is not a uid. Write it like 1000 or 1000:100")
    return int(ids[1]), int(ids[2] or -1)


def folders(text: str) -> tuple[Path, ...]:
    """Separated by commas alone, since a path may hold spaces."""
    entries = [entry for part in text.split(",") if (entry := part.strip().strip("\"'"))]
    if not entries or not all(entry.startswith("/") for entry in entries):
        raise ValueError("needs full paths. Give each folder's path in the container, like /data,/home/alice/work")
    if "\\" in text:
        raise ValueError("holds a backslash, which HTCondor cannot pass on. Mount the folder at another path")
    return tuple(dict.fromkeys(Path(os.path.normpath(f"/{entry.lstrip('/')}")) for entry in entries))


def absolute_path(text: str) -> Path:
    if not text.startswith("/"):
        raise ValueError("is not a full path. Give the file's path in the container, starting with /")
    return Path(text)
