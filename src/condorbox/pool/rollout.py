"""Change a pool's containers, in an order that spares its jobs."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from condorbox.console import note, step
from condorbox.engine import Container
from condorbox.engine.archives import archive
from condorbox.engine.containers import Closed
from condorbox.pool import harm, helpers, live_files, lock, mounts, plan, retiring, saved_options
from condorbox.pool.difference import Difference
from condorbox.pool.options import Options
from condorbox.pool.plan import (
    HELPER_LABEL,
    IMAGE_OF,
    OPTIONS_LABEL,
    PLAN_LABEL,
    POOL_LABEL,
    RELAY,
    ROLE_LABEL,
    SEAT_LABEL,
    Plan,
)
from condorbox.pool.pool import Pool, is_draining
from condorbox.rules.layout import BUSYBOX, HOMES, NODE
from condorbox.rules.messages import PREFIX, Problem, Progress, quietly
from condorbox.rules.parsing import is_loopback
from condorbox.rules.private import new_password

START_SECONDS = 120  # for its daemons
PREPARING_SECONDS = 6 * 3600  # before those, in which a node may move homes, or close a large base's files
VACATE_SECONDS = 15
LONGEST_DRAIN = 540  # for a pool that sets DRAIN_SECONDS
# For a throw-away container. Not under /run/secrets, which Podman on Red Hat's systems covers with its own.
PASSWORD = "condorbox-secret/poolpasswd"
# An empty volume of this name says that the roles' credentials may not be from one password.
UNFINISHED = "unfinished-credentials"


@dataclass(frozen=True)
class Manner:
    new_secret: bool = False
    now: bool = False  # interrupt the jobs that are in the way
    dry_run: bool = False
    is_narrow: bool = False  # the command changes one thing, and mends nothing else
    confirm: Callable[[], None] = lambda: None  # before jobs are interrupted. It may raise Problem


class Rollout:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.engine, self.name, self.label = pool, pool.engine, pool.name, pool.label

    def become(self, plans: Mapping[str, Plan], before: Options, chosen: Options, manner: Manner) -> None:
        """Replace just the containers that differ from these. The caller holds the lock, and has whole options."""
        helpers.clear(self.engine, self.name)
        cgroup = self.engine.writable_cgroup()  # so that a worker can give each job a cgroup
        plans = {seat: each.with_settings(cgroup) if each.role == "worker" else each for seat, each in plans.items()}
        new_network = self.engine.is_internal(self.label) is not chosen.internal
        # No old node could reach a new one, or prove itself to it.
        is_all_new = (
            new_network or manner.new_secret or before.variable("POOL_DOMAIN") != chosen.variable("POOL_DOMAIN")
        )
        if not new_network:
            self._check_addresses(chosen)
        change = Difference(self.pool, plans, keeps_any=not is_all_new, checks_folders=not manner.is_narrow)
        if chosen.share or chosen.user or chosen.env or chosen.config or chosen.gpus or chosen.joined or chosen.image:
            self._rehearse(
                plans[seat]
                for seat in plans
                if seat in change.coming or (seat == "submit" and before.user != chosen.user)
            )
        for move in change.moves():
            note(move)
        may_drain = not (is_all_new or manner.now)
        draining = [node for node in change.running_workers_that_go() if may_drain and retiring.can_drain(node)]
        stopped = [node for node in change.running_workers_that_go() if node not in draining]
        cuts_off_guests = bool(before.listen) and (is_all_new or before.listen != chosen.listen)
        self._permit(harm.interrupted(self.pool, change, stopped, cuts_off_guests=cuts_off_guests), manner)
        if manner.dry_run:
            for node in (node for node in draining if not is_draining(node) and retiring.job_count(self.pool, node)):
                note(f"{self.pool.hostname(node)} would finish its jobs before it goes")
            return

        with step(f"{'Updating' if change.found else 'Starting'} pool {self.name}") as progress:
            lost = change.lost_workers()
            keeps_secret = chosen.joined or (not manner.new_secret and self._has_handed_out_tokens(before, chosen))
            saved_options.save(self.engine, self.name, chosen)
            draining = self._retire(draining)
            going = [node for node in change.going if node not in draining]
            self._remove(going, before, progress)
            if new_network:
                for network in self.engine.networks(self.label):
                    self.engine.remove_network(network)
                self.engine.create_network(self.name, {POOL_LABEL: self.name}, internal=chosen.internal)
                self._check_addresses(chosen)
            if not (change.keeps_a_node() or draining or keeps_secret):
                self._issue_credentials(plans["head"])
            gone = lost | {self.pool.hostname(node) for node in going if node.labels[ROLE_LABEL] == "worker"}
            self._start_the_rest(change, chosen, sorted(gone), set(map(self.pool.hostname, draining)), progress)

    def _check_addresses(self, chosen: Options) -> None:
        """Docker would publish nothing, and not say so."""
        for flag, address in chosen.endpoints().items():
            if ":" not in address.host and self.engine.has_only_ipv6(self.label):
                other = replace(address, host="::1" if is_loopback(address.host) else "::")
                raise Problem(f"{flag} {address} needs IPv4, but Docker gave this pool only IPv6. Use {flag} '{other}'")

    def _permit(self, interrupted: Sequence[str], manner: Manner) -> None:
        if interrupted and not (manner.now or manner.new_secret):
            raise Problem(
                f"nothing was changed, since that would interrupt {'; '.join(interrupted)}. "
                "Try again later, or add --now to have such jobs start over"
            )
        for each in interrupted:
            note(f"Interrupting {each}")
        if interrupted and not manner.dry_run:
            manner.confirm()

    def _retire(self, workers: Sequence[Container]) -> list[Container]:
        """Return those that have jobs to finish."""
        for node in workers:
            retiring.close(self.pool, node)
        busy = [node for node in workers if retiring.job_count(self.pool, node)]
        for node in busy:
            retiring.retire(self.pool, node)
        return busy

    def _start_the_rest(
        self, change: Difference, chosen: Options, gone: Sequence[str], taken: Collection[str], progress: Progress
    ) -> None:
        """`gone` are the host names of the workers that no job should wait for, and `taken` those that still drain."""
        names = {seat: node.name for seat, node in change.staying.items()}
        for seat, each in change.plans.items():
            if seat == "submit" and gone:  # the head is there, and no new worker has one of these names yet
                self._wait_until_ready(f"{self.name}-head", progress)
                self.engine.execute(f"{self.name}-head", [NODE, "gone", *gone])
            if seat in names:
                live_files.update(self.pool, names[seat], each)
            elif hostname := next((name for name in plan.host_names(seat) if name not in taken), None):
                progress(f"starting {hostname}")
                names[seat] = self._start(seat, hostname, each, chosen, change.digests[seat])
            else:
                raise Problem(
                    f"too many older copies of {seat} are still finishing jobs. Try again later, or add --now"
                )
        for seat, each in change.plans.items():
            if each.role != RELAY:
                progress(f"waiting for {names[seat]}")
                self._wait_until_ready(names[seat], progress)
                live_files.wait_until_taken(self.pool, names[seat], each)
            if each.role == "worker" and seat in change.staying and "submit" in change.plans:
                live_files.wait_until_heard(self.pool, names[seat], change.plans["submit"])

    def down(self, *, delete: bool) -> bool:
        """Stop the pool, and say whether there was anything to remove."""
        with lock.held(self.name):
            helpers.clear(self.engine, self.name)
            saved_options.discard_half_restored(self.engine, self.name)
            nodes, had = (
                self.engine.containers(self.label),
                saved_options.load_whole(self.engine, self.name) or Options(),
            )
            delete = delete or bool(had.joined)
            if nodes and not delete:
                saved_options.save(self.engine, self.name, had)  # it may be known only from these nodes
            self._remove(nodes, had, quietly, delete=delete)
            for network in self.engine.networks(self.label):
                self.engine.remove_network(network)
            volumes = self.engine.volumes(self.label)
            if not delete:  # the next `up` makes new credentials, unless others may hold tokens
                volumes = [volume for volume in volumes if volume.endswith("-credentials") and not had.has_listened]
            for volume in volumes:
                self.engine.remove_volume(volume)
        return bool(nodes or volumes)

    def _has_handed_out_tokens(self, before: Options, chosen: Options) -> bool:
        """Whether clients or other machines may hold tokens that should go on working."""
        volumes = {name.removeprefix(f"{self.name}-") for name in self.engine.volumes(self.label)}
        whole = UNFINISHED not in volumes and all(f"{role}-credentials" in volumes for role in IMAGE_OF)
        return before.has_listened and whole and before.variable("POOL_DOMAIN") == chosen.variable("POOL_DOMAIN")

    def _rehearse(self, plans: Iterable[Plan]) -> None:
        """Have each kind of node go through a start, so that a wrong option neither stops one nor is remembered."""
        for (role, _), each in {(each.role, each.base): each for each in plans if each.role != RELAY}.items():
            files = replace(each, files={**each.files, PASSWORD: new_password()}).archive()
            settings = {name: value for name, value in each.settings.items() if name != "ports"}
            settings["environment"] = settings["environment"] | {"POOL_PASSWORD_FILE": f"/{PASSWORD}"}
            settings |= {"tmpfs": {HOMES: ""} if HOMES in each.volumes else {}, "labels": {HELPER_LABEL: self.name}}
            shares = mounts.read_only_throughout(self.engine, each.shares)
            devices: dict[str, Any] = {"shares": shares, "gpus": each.gpus, "online": each.is_invited}
            try:
                result = self.engine.run(each.image, ["check", role], files=files, **devices, **settings)
            except Closed as closed:
                raise Problem(f"nothing was changed, since {mounts.why_closed(closed.folder) or closed}") from None
            if result.status:
                cause = result.output.strip().rpartition("\n")[2].removeprefix(PREFIX)
                raise Problem(f"nothing was changed, since the {role} node would not start: {cause}")

    def _remove(self, nodes: Sequence[Container], had: Options, progress: Progress, *, delete: bool = False) -> None:
        """Workers go first, to requeue their jobs. All are closed beforehand, so that none takes those jobs."""
        workers = [node for node in nodes if node.labels[ROLE_LABEL] == "worker" and node.state == "running"]
        for node in workers:
            retiring.close(self.pool, node)
        if workers:
            self._vacate_parallel_jobs(list(map(self.pool.hostname, workers)))
        patience = LONGEST_DRAIN if had.variable("DRAIN_SECONDS") else None
        # One at a time: Docker 20.10 can deadlock when two containers leave a network together.
        order = (RELAY, "worker", "submit", "head")
        for node in sorted(nodes, key=lambda node: order.index(node.labels[ROLE_LABEL])):
            progress(f"stopping {self.pool.hostname(node)}")
            # Before options had a format's number, a base's VOLUME got no name, and users' files may be on it.
            is_older = node.labels[ROLE_LABEL] == "submit" and '"format"' not in node.labels.get(OPTIONS_LABEL, "")
            self.engine.remove_container(node.name, patience, keep_volumes=is_older and not delete)

    def _vacate_parallel_jobs(self, hostnames: Sequence[str]) -> None:
        """Stop all of a job's nodes at once. A job that lost them one by one would fail, and not run again."""
        there = f'JobUniverse == 11 && JobStatus == 2 && regexp("@({"|".join(hostnames)})(,|$)", RemoteHosts)'
        deadline = time.monotonic() + VACATE_SECONDS
        while jobs := self.pool.ask("condor_q", "-allusers", "-constraint", there, "-af", "ClusterId"):
            if time.monotonic() > deadline:
                return  # a worker of theirs does not answer
            self.pool.ask("condor_vacate_job", *jobs)  # a parallel job's shadow ignores -fast
            time.sleep(1)

    def _volume(self, suffix: str) -> str:
        name = f"{self.name}-{suffix}"
        self.engine.create_volume(name, {POOL_LABEL: self.name})
        return name

    def _issue_credentials(self, head: Plan) -> None:
        """Give each role a volume with only its own credentials. The password itself is not kept."""
        files = archive({PASSWORD: new_password().encode()})
        variables = {"POOL_DOMAIN": head.settings["environment"].get("POOL_DOMAIN", "")}
        variables["POOL_PASSWORD_FILE"] = f"/{PASSWORD}"
        unfinished = self._volume(UNFINISHED)
        volumes = {self._volume(f"{role}-credentials"): f"/credentials/{role}" for role in IMAGE_OF}
        script = " && ".join(f"{NODE} credentials {role} /credentials/{role}" for role in IMAGE_OF)
        how: dict[str, Any] = {"environment": variables, "labels": {HELPER_LABEL: self.name}}
        result = self.engine.run(head.image, [BUSYBOX, "sh", "-c", script], volumes=volumes, files=files, **how)
        if result.status:
            raise Problem(f"cannot make the pool's credentials: {result.output}")
        self.engine.remove_volume(unfinished)

    def _volumes(self, each: Plan) -> list[str]:
        """Users may keep files where the base declares a VOLUME, so on the submit node each gets one that lasts."""
        image, taken = self.engine.image(each.image), {*each.volumes, *(share.target for share in each.shares)}
        declared = set(image.volumes if image and each.role == "submit" else ()) - taken - {"/tmp", "/var/tmp"}
        names = {path: f"volume-{hashlib.sha256(path.encode()).hexdigest()[:8]}" for path in declared}
        volumes = [f"{self._volume(name)}:{path}" for path, name in {**each.volumes, **names}.items()]
        credentials = f"{self.name}-{each.role}-credentials:/run/secrets/condor:ro"
        return volumes if each.role == RELAY or each.is_invited else [*volumes, credentials]

    def _start(self, seat: str, hostname: str, each: Plan, chosen: Options, digest: str) -> str:
        """Return the container's name."""
        labels = {PLAN_LABEL: digest, OPTIONS_LABEL: chosen.dump(), SEAT_LABEL: seat}
        self.engine.start(
            each.image,
            each.archive(),
            name := f"{self.name}-{hostname}",
            gpus=each.gpus,
            shares=mounts.read_only_throughout(self.engine, each.shares),
            second_network="bridge" if each.role == RELAY else None,
            hostname=hostname,
            network=self.name,
            volumes=self._volumes(each),
            labels={POOL_LABEL: self.name, ROLE_LABEL: each.role, **labels},
            restart_policy={"Name": "unless-stopped"},
            **each.settings,
        )
        return name

    def _wait_until_ready(self, name: str, progress: Progress) -> None:
        began = prepared = time.monotonic()
        restarts = self.engine.restarts(name)
        while time.monotonic() < min(prepared + START_SECONDS, began + PREPARING_SECONDS):
            running = any(node.name == name and node.state == "running" for node in self.pool.nodes())
            if not running or self.engine.restarts(name) > restarts:
                raise Problem(f"{name} stopped: {self._last_line(name)}")
            if not (answer := self.engine.execute(name, [NODE, "ready"])).status:
                return
            if "no node has started" in answer.output:
                prepared = time.monotonic()
                progress(f"waiting for {name}. {self._last_line(name)}")
            time.sleep(0.2)
        raise Problem(f"{name} is not ready after {START_SECONDS} s. Run: condorbox doctor --name {self.name}")

    def _last_line(self, name: str) -> str:
        return self.engine.logs(name).strip().rpartition("\n")[2]
