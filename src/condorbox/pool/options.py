"""What a pool was asked to be: the options of `up`, each checked as it is typed."""

import ipaddress
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from condorbox.engine.containers import Bind
from condorbox.jobs import values, views
from condorbox.pool.certificates import Certificate
from condorbox.rules import images, layout, parsing
from condorbox.rules.limits import UserLimit
from condorbox.rules.messages import Problem

FORMAT = 4  # of what `dump` writes. Format 1 had secrets in its label, 2 had no images or limits, and 3 had no --web
LARGEST_CONFIG = 256 * 1024
LEAST_CPUS, LEAST_MEMORY = 0.1, 192
# Variables that `up` sets, and the flag for each.
SET_BY = {
    "CONDOR_HOST": "--name",
    "SHARED_DIRS": "--share",
    "SHARED_HOMES": "--share",
    "SUBMIT_USER": "--user",
    "SUBMIT_USER_FILE": "--user",
    "LIMITS_FILE": "--max-time, or `user limit`",
    "METRICS_PORT": "--metrics",
    "POOL_LISTEN_PORT": "--listen",
    "WEB_PORT": "--web",
    "WEB_TLS": "--web",
    "WEB_CERTIFICATE_FILE": "--web-certificate",
    "WEB_KEY_FILE": "--web-key",
}
USUAL_PORTS = {"--metrics": 9118, "--listen": 9618, "--web": 8443}


@dataclass(frozen=True)
class Share(Bind):
    given: str = field(default="", compare=False)  # the full path as it was typed. A link may lead from it to `source`

    def as_it_is_now(self) -> "Share":
        return replace(self, source=os.path.realpath(self.given or self.source))

    def __str__(self) -> str:
        return self.source + f":{self.target}" * (self.target != self.source) + ":ro" * self.read_only


@dataclass(frozen=True)
class Variable:
    name: str
    value: str = ""

    def __str__(self) -> str:
        return self.name  # the value may be a secret


@dataclass(frozen=True)
class ConfigFile:
    path: str
    text: str = ""  # as it was when it was named

    def __str__(self) -> str:
        return self.path


@dataclass(frozen=True)
class Joined:
    """The pool on another machine that these workers are for."""

    address: str
    base: str | None  # that pool's
    machine: str  # ends the workers' host names, which no other machine's may share


@dataclass(frozen=True)
class Options:
    """A field has the name of its flag or command, but for the last two."""

    base: str | None = None
    runtime: str | None = None
    workers: int = 1
    gpus: bool = False
    internal: bool = False
    share: tuple[Share, ...] = ()
    user: tuple[str, ...] = ()
    cpus: float | None = None
    memory: int | None = None  # MiB
    env: tuple[Variable, ...] = ()
    config: tuple[ConfigFile, ...] = ()
    metrics: str | None = None
    listen: str | None = None
    web: str | None = None  # notebooks have the next port
    web_certificate: Certificate | None = None
    max_time: int | None = None  # seconds
    image: tuple[str, ...] = ()  # beside the base
    limit: Mapping[str, UserLimit] = field(default_factory=dict)  # by user
    joined: Joined | None = None
    has_listened: bool = False  # with --listen or --web, so that others may hold tokens

    def dump(self, *, whole: bool = False) -> str:
        """Only with `whole` does it have variables' values and files' text, which must not go into a label."""
        bare: dict[str, Any] = {"env": [{"name": each.name} for each in self.env]}
        bare["config"] = [{"path": each.path} for each in self.config]
        if self.web_certificate:
            bare["web_certificate"] = {"path": self.web_certificate.path, "names": self.web_certificate.names}
        return json.dumps({"format": FORMAT} | asdict(self) | ({} if whole else bare))

    def shown(self) -> dict[str, Any]:
        """With no variable's value and no file's text."""
        plain = vars(self) | {"joined": self.joined and self.joined.address}
        plain["web_certificate"] = self.web_certificate and self.web_certificate.path
        plain["limit"] = {name: vars(limit) for name, limit in self.limit.items()}
        del plain["has_listened"]
        return {name: list(map(str, value)) if isinstance(value, tuple) else value for name, value in plain.items()}

    def variable(self, name: str) -> str | None:
        return {each.name: each.value for each in self.env}.get(name)

    def has_tls(self) -> bool:
        """Only on loopback do the pages do without."""
        is_local = not self.web or ipaddress.ip_address(parsing.address(self.web).host).is_loopback
        return bool(self.web_certificate) or not is_local

    def makes_its_certificate(self) -> bool:
        """Whether users see a certificate of the pool's own making."""
        return self.has_tls() and not self.web_certificate and not self.variable("WEB_URL")

    def endpoints(self) -> dict[str, parsing.Address]:
        """By flag."""
        flags = {"--metrics": self.metrics, "--listen": self.listen, "--web": self.web}
        return {flag: parsing.address(each) for flag, each in flags.items() if each}

    def user_names(self) -> list[str]:
        return [user.partition(":")[0] for user in self.user] or ["user1"]

    def images(self) -> list[str]:
        """Those that jobs may name, the base first."""
        return [*filter(None, [self.variable("OS_IMAGE") or self.base]), *self.more_images()]

    def more_images(self) -> list[str]:
        return [name for name in self.image if not images.are_the_same(name, self.base or "")]

    def inside(self, folder: Path) -> str | None:
        """Where the nodes see this folder of the host, if they do."""
        holders = [share for share in self.share if folder.is_relative_to(share.source)]
        share = max(holders, key=lambda share: len(share.source), default=None)
        return str(PurePosixPath(share.target, folder.relative_to(share.source))) if share else None


def load(text: str) -> Options:
    stored: Mapping[str, Any] = json.loads(text)
    if stored.get("format", 1) > FORMAT:
        raise Problem(f"this pool's options have format {stored['format']}, from a newer condorbox. Use that release")
    kinds = {"share": Share, "env": Variable, "config": ConfigFile}
    found = {each.name: stored[each.name] for each in fields(Options) if each.name in stored}
    found |= {name: tuple(kind(**entry) for entry in found[name]) for name, kind in kinds.items()}
    found |= {name: tuple(found.get(name, ())) for name in ("user", "image")}
    found["limit"] = {name: UserLimit(**limit) for name, limit in found.get("limit", {}).items()}
    found["joined"] = Joined(**found["joined"]) if found.get("joined") else None
    if supplied := found.get("web_certificate"):
        found["web_certificate"] = Certificate(**supplied | {"names": tuple(supplied["names"])})
    found.setdefault("has_listened", bool(found.get("listen")))
    return Options(**found)


def is_whole(text: str) -> bool:
    """Whether `load` finds every value in it."""
    stored = json.loads(text)
    has_its_key = not stored.get("web_certificate") or "key" in stored["web_certificate"]
    return has_its_key and all(len(entry) > 1 for entry in (*stored["env"], *stored["config"]))


def changes(old: Options, new: Options) -> Iterator[str]:
    def spelt(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not value:
            return "the default" if name == "base" else "none"
        if name == "max_time":
            return views.duration(value)
        return ", ".join(value) if isinstance(value, list) else f"{value}{' MiB' * (name == 'memory')}"

    for name, value in new.shown().items():
        if getattr(old, name) != getattr(new, name) and name not in ("joined", "limit"):
            before, after = spelt(name, old.shown()[name]), spelt(name, value)
            flag = "the images" if name == "image" else f"--{name.replace('_', '-')}"
            yield f"{flag}: {before} -> {after}" if before != after else f"{flag}: new content for {after}"
    for name in sorted({*old.limit, *new.limit}):
        if old.limit.get(name) != new.limit.get(name):
            yield f"the limits of {name}: {old.limit.get(name, 'none')} -> {new.limit.get(name, 'none')}"


def share(text: str) -> Share:
    parts = re.fullmatch(r"(.+?)(?::(?!r[ow]$)([^:]*))?(?::(r[ow]))?", text, re.IGNORECASE)
    given, target, mode = (text, None, None) if os.path.isdir(text) or not parts else parts.groups()
    source = os.path.expanduser(given)
    if not os.path.isdir(source):
        raise Problem(f"--share {given!r} is not a folder. Make it, or write DIR[:TARGET][:ro]")
    if target is not None and not target.startswith("/"):
        raise Problem(f"--share {text!r} needs a full path after the colon, or ro. Write it like data:/data:ro")
    # As typed, since that is the path which the user's scripts know.
    own = os.path.abspath(source) if ".." not in Path(source).parts else os.path.realpath(source)
    inside = PurePosixPath(os.path.normpath(f"/{(target or own).lstrip('/')}"))
    if re.search(r"""[,\\]|[\s"']$""", str(inside)) or not str(inside).isprintable():
        raise Problem(f"--share {text!r} has a path that HTCondor cannot take. Give it another: DIR:/work")
    if ours := layout.reserved_around(inside):
        raise Problem(f"--share {text!r} overlaps the nodes' own {ours}. Give it another path: DIR:/work")
    return Share(os.path.realpath(source), str(inside), (mode or "").lower() == "ro", own)


def user(text: str) -> str:
    parsing.named("--user", text.strip(), parsing.user)
    return text.strip()


def cpus(text: str) -> float:
    if (limit := parsing.named("--cpus", text.strip(), parsing.cpu_limit)) < LEAST_CPUS:
        raise Problem(f"--cpus {limit} is too little for a worker. Give it {LEAST_CPUS} or more")
    return limit


def memory(text: str) -> int:
    return parsing.named("--memory", text.strip(), parsing.mebibytes(LEAST_MEMORY))


def max_time(text: str) -> int:
    """0 stands for none."""
    return 0 if text.strip().lower() == "none" else parsing.named("--max-time", text.strip(), values.duration)


def variable(text: str) -> Variable:
    name, value = values.variable(text)
    if name in SET_BY:
        raise Problem(f"--env cannot set {name}, which `up` works out. Use {SET_BY[name]}")
    return Variable(name, value)


def config(text: str) -> ConfigFile:
    path = Path(text).expanduser().absolute()
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(LARGEST_CONFIG + 1)
    except OSError as error:
        raise Problem(f"--config {text}: {error.strerror}. Name a file of HTCondor config") from None
    except UnicodeDecodeError:
        raise Problem(f"--config {text} is not UTF-8 text. Save it as that") from None
    if len(content) > LARGEST_CONFIG or "\0" in content:
        raise Problem(
            f"--config {text} is not text of at most {LARGEST_CONFIG // 1024} KiB. Name a file of HTCondor config"
        )
    return ConfigFile(str(path), content)


def endpoint(text: str, flag: str = "--metrics") -> str:
    """ADDRESS:PORT, in full."""
    host, _, port = text.strip().rpartition(":")
    try:
        address = ipaddress.ip_address("127.0.0.1" if host.lower() in ("", "localhost") else host.strip("[]"))
        if not 0 < int(port) < 65536:
            raise ValueError
    except ValueError:
        usual = USUAL_PORTS[flag]
        raise Problem(f"{flag} {text[:80]!r} is malformed. Write it like {usual} or 0.0.0.0:{usual}") from None
    if flag == "--web" and int(port) == 65535:
        raise Problem("--web 65535 leaves no next port for notebooks. Choose a lower one")
    return str(parsing.Address(str(address), int(port)))
