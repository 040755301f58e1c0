"""The containers that a pool's options call for. Nothing here needs an engine."""

import hashlib
import json
import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from pathlib import PurePath
from typing import Any

from condorbox.engine.archives import archive
from condorbox.pool.options import Joined, Options, Share
from condorbox.rules import parsing
from condorbox.rules.images import parse
from condorbox.rules.layout import HOMES, MACHINE, NODE, STATE, STATE_VOLUME, WORKERS_HERE
from condorbox.rules.limits import Limits

IMAGE_OF = {"head": "head", "submit": "submit", "worker": "worker-gpu"}
POOL_IMAGES = tuple(IMAGE_OF.values())
# Docker publishes no port of an internal network. There a container of this role, which runs no job, passes one on.
RELAY = "relay"
METRICS_PORT, LISTEN_PORT, WEB_PORT = 9118, 9620, 9621
# `up` tells the head when a worker is gone, so a lease can be long. Jobs then outlast a long outage of the submit node.
OWN_WORKERS_LEASE = "7200"
USERS, LIMITS, IMAGES = "etc/condorbox/users", "etc/condorbox/limits.json", "etc/condor/pool-images.conf"
WEB_CERTIFICATE, WEB_KEY = "etc/condorbox/web/certificate.pem", "etc/condorbox/web/key.pem"
JOB_IDS = range(50001, parsing.TRACKING_GIDS.start)  # from which a worker takes the ids of its slots' accounts
# Not under /run/secrets, which Podman on Red Hat's systems covers with its own.
INVITATION = "condorbox-invitation"
POOL_LABEL, ROLE_LABEL = "org.condorbox.pool", "org.condorbox.role"
# What a container is for, such as worker-1. Its host name differs if its predecessor was still running.
SEAT_LABEL = "org.condorbox.seat"
PLAN_LABEL, OPTIONS_LABEL = "org.condorbox.plan", "org.condorbox.options"
HELPER_LABEL = "org.condorbox.helper"  # marks a container that a command removes again, unless the command is killed


@dataclass(frozen=True)
class Plan:
    role: str
    image: str
    shares: tuple[Share, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    gpus: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # in the words of Docker's SDK
    volumes: Mapping[str, str] = field(default_factory=dict)  # by path: each one's name, after the pool's
    is_invited: bool = False
    base: str | None = None
    live_files: Mapping[str, str] = field(default_factory=dict)  # which a running node follows

    def archive(self) -> bytes | None:
        files = {path: text.encode() for path, text in {**self.files, **self.live_files}.items()}
        return archive(files, private=(WEB_KEY,)) if files else None

    def digest(self, image_id: str) -> str:
        """A container whose digest differs has to be replaced. It becomes a label, so no variable's value is in it."""
        settings = {**self.settings, "environment": sorted(self.variables)}
        facts = [image_id, list(map(str, self.shares)), self.files, self.gpus, settings, self.volumes]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    def with_settings(self, more: Mapping[str, Any]) -> "Plan":
        return replace(self, settings={**self.settings, **more})

    @property
    def variables(self) -> Mapping[str, str]:
        return dict(self.settings.get("environment", {}))


def config_paths(options: Options) -> list[str]:
    """Where the nodes have the files of --config."""
    stems = (re.sub(r"[^\w-]", "_", PurePath(file.path).stem, flags=re.ASCII)[:50] for file in options.config)
    return [f"etc/condor/config.d/up-{number:03}-{stem}.conf" for number, stem in enumerate(stems, 1)]


def image_key(base: str) -> str:
    """In a mapping of the images by role, the key of the workers' image on one more base."""
    return f"{IMAGE_OF['worker']} on {base}"


def _live_files(pool: str, role: str, options: Options) -> dict[str, str]:
    if role == "worker":
        divides = options.workers > 1 and not options.memory and options.variable("MEMORY") is None
        machine = re.sub(r"\W", "_", f"of_{options.joined.machine if options.joined else pool}")
        here = {"WORKERS_HERE": options.workers, "DIVIDES_MEMORY": divides, "MACHINE": machine}
        return {WORKERS_HERE: "".join(f"CONDORBOX_{name} = {value}\n" for name, value in here.items())}
    files = {LIMITS: Limits(options.max_time, options.limit).dump()}
    if role == "submit":
        files[USERS] = ",".join(options.user) or "user1"
        known = (image.spellings() for name in options.images() if (image := parse(name)))
        files[IMAGES] = f'CONDORBOX_POOL_NAME = {pool}\nCONDORBOX_POOL_IMAGES = "{"|".join(known) or "(?!)"}"\n'
        if options.web and options.web_certificate:
            files |= {WEB_CERTIFICATE: options.web_certificate.chain, WEB_KEY: options.web_certificate.key}
    return files


def _clashes_with_a_slot(user: str) -> bool:
    return any(int(number) in JOB_IDS for number in user.split(":")[1:])


def _node(pool: str, role: str, images: Mapping[str, str], options: Options) -> Plan:
    variables = {each.name: each.value for each in options.env} | {"CONDOR_HOST": f"{pool}-head"}
    if proxies := [each.name for each in options.env if each.name.lower().endswith("_proxy")]:
        variables.setdefault("PUBLIC_VARIABLES", ",".join(proxies))
    volumes = {MACHINE: "machine"} if role == "worker" else {STATE: role}
    if role != "worker":
        variables["LIMITS_FILE"] = f"/{LIMITS}"
    if role != "head" and not options.joined:
        variables["SHARED_HOMES"], volumes[HOMES] = "yes", "homes"
    if role == "submit":
        volumes[STATE_VOLUME] = role  # where it finds the homes that an earlier release left there
    if role == "worker" and not options.joined:
        variables.setdefault("JOB_LEASE_SECONDS", OWN_WORKERS_LEASE)
    gpus = options.gpus and role == "worker"
    if not gpus:
        # CUDA bases say "all", and where NVIDIA's runtime is the default they get them.
        variables.setdefault("NVIDIA_VISIBLE_DEVICES", "void")
    # MPI ranks on one worker talk through shared memory, and Docker's default is 64 MB.
    settings: dict[str, Any] = {"environment": variables, "shm_size": "1g"}
    shares = () if role == "head" else options.share
    if shares:
        variables["SHARED_DIRS"] = ",".join(share.target for share in shares)
    if role == "submit":
        variables["SUBMIT_USER_FILE"] = f"/{USERS}"
    # A worker otherwise hears of the users as they come, and by then its slots have their ids.
    if role == "worker" and any(map(_clashes_with_a_slot, options.user)):
        variables["SUBMIT_USER"] = ",".join(options.user)
    ports: dict[int, parsing.Address] = {}
    if role == "head" and options.metrics:
        variables["METRICS_PORT"] = str(METRICS_PORT)
        ports |= _ports(METRICS_PORT, options.metrics)
    if role != "worker" and options.listen:
        variables["CCB_ADDRESS"] = variables["CONDOR_HOST"]  # invited workers and the submit node meet at the head
    if role == "submit" and options.listen:
        variables["POOL_LISTEN_PORT"] = str(LISTEN_PORT)
        ports |= _ports(LISTEN_PORT, options.listen)
    if role == "submit" and options.web:
        variables |= {"WEB_PORT": str(WEB_PORT), "WEB_TLS": "yes" if options.has_tls() else "no"}
        if options.web_certificate:
            variables |= {"WEB_CERTIFICATE_FILE": f"/{WEB_CERTIFICATE}", "WEB_KEY_FILE": f"/{WEB_KEY}"}
        ports |= _ports(WEB_PORT, options.web, count=2)
    if ports and not options.internal:
        settings |= _published(ports)
    if role == "worker" and options.cpus:
        settings["nano_cpus"] = round(options.cpus * 1e9)
    if role == "worker" and options.memory:
        settings["mem_limit"] = f"{options.memory}m"
    # Copied, not mounted, so that neither a file's mode nor its loss can stop a node.
    files = {path: f"{file.text}\n" for path, file in zip(config_paths(options), options.config, strict=True)}
    live = _live_files(pool, role, options)
    return Plan(role, images[IMAGE_OF[role]], shares, files, gpus, settings, volumes, False, options.base, live)


def worker_seats(options: Options) -> dict[str, str | None]:
    """Each with its image, or None for the base."""
    ends: dict[str, str | None] = {f"-{options.joined.machine}" if options.joined else "": None}
    for name in options.more_images():
        end = re.sub("[^a-z0-9]+", "-", f"-{name.lower().rpartition('/')[2]}"[:30]).rstrip("-")
        ends[end if end not in ends else f"{end}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"] = name
    return {f"worker-{n + 1}{end}": name for end, name in ends.items() for n in range(options.workers)}


def host_names(seat: str) -> Iterator[str]:
    """Those that a seat's container may have, such as worker-1, worker-1b and worker-1c."""
    return (re.sub(r"^worker-\d+", rf"\g<0>{letter}", seat) for letter in ("", *string.ascii_lowercase[1:]))


def _on_image(worker: Plan, base: str, images: Mapping[str, str]) -> Plan:
    settings = {**worker.settings, "environment": {**worker.variables, "IMAGE_JOBS_ONLY": "yes", "OS_IMAGE": base}}
    return replace(worker, image=images[image_key(base)], settings=settings, base=base)


def _ports(first: int, endpoint: str, count: int = 1) -> dict[int, parsing.Address]:
    """A node's ports in a row, each with its address on this machine."""
    outside = parsing.address(endpoint)
    return {first + n: replace(outside, port=outside.port + n) for n in range(count)}


def _published(ports: Mapping[int, parsing.Address]) -> dict[str, Any]:
    return {"ports": {f"{port}/tcp": astuple(outside) for port, outside in ports.items()}}


def _relay(image: str, node: str, ports: Mapping[int, parsing.Address]) -> Plan:
    forward = [NODE, "forward", *(f"{node}:{port}" for port in ports)]
    settings = {"entrypoint": forward, "stop_signal": "SIGKILL", "user": "65534", "healthcheck": {"test": ["NONE"]}}
    return Plan(RELAY, image, settings=settings | _published(ports))


def containers(pool: str, images: Mapping[str, str], options: Options) -> dict[str, Plan]:
    """By seat, in the order in which they start."""
    head, submit, worker = (_node(pool, role, images, options) for role in IMAGE_OF)
    plans = {"head": head, "submit": submit}
    plans |= {seat: _on_image(worker, base, images) if base else worker for seat, base in worker_seats(options).items()}
    if options.metrics and options.internal:
        plans[RELAY] = _relay(head.image, f"{pool}-head", _ports(METRICS_PORT, options.metrics))
    if options.listen and options.internal:
        plans["way-in"] = _relay(head.image, f"{pool}-submit", _ports(LISTEN_PORT, options.listen))
    if options.web and options.internal:
        plans["web-relay"] = _relay(head.image, f"{pool}-submit", _ports(WEB_PORT, options.web, count=2))
    return plans


def guests(images: Mapping[str, str], options: Options, joined: Joined, token: str) -> dict[str, Plan]:
    """The same for `join`: workers alone."""
    worker = _node("", "worker", images, options)
    invited = {"CONDOR_HOST": joined.address, "POOL_INVITATION_DIR": f"/{INVITATION}"}
    settings = {**worker.settings, "environment": worker.settings["environment"] | invited}
    worker = replace(worker, files={**worker.files, f"{INVITATION}/token": token}, settings=settings, is_invited=True)
    return dict.fromkeys(worker_seats(options), worker)
