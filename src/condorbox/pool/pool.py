"""A pool on this machine's Docker. Its state is the engine's: everything carries the pool's label."""

import os
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from condorbox.engine import Container, Engine, Result
from condorbox.pool import mounts, saved_options
from condorbox.pool.options import Options
from condorbox.pool.plan import POOL_LABEL, RELAY, ROLE_LABEL, SEAT_LABEL
from condorbox.rules.layout import BIN, BUSYBOX, NODE
from condorbox.rules.messages import Problem, warn

DEFAULT_POOL = "condorbox"
DRAINING = "_draining"  # ends a container's name. No host name has an underscore
# With no terminal, a command runs under this shell, whose name lets END_SESSION find it. The shell prints nothing.
LEAD_SESSION = 'trap : INT TERM HUP; exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit $?'
# Send signal $2 to all processes in the session with tag $1, which may still be starting. Kill those that are left
# when the command has ended, or after 10 s.
END_SESSION = r"""
    members() { grep -lsE "\) [^Z] [0-9]+ [0-9]+ $session " /proc/[0-9]*/stat | cut -d/ -f3; }
    for _ in $(seq 20); do
        found=$(grep -ls "[s]ession-$1" /proc/[0-9]*/cmdline | head -n 1)
        [ -n "$found" ] && break
        sleep 0.1
    done
    [ -n "$found" ] && session=$(cut -d' ' -f6 "${found%/*}/stat") && [ "$session" -gt 1 ] || exit 1
    kill "-$2" $(members)
    for _ in $(seq 100); do [ -e "/proc/$session" ] && sleep 0.1; done
    kill -KILL $(members) || true
"""


def name_flag(pool: str) -> str:
    """What a command that we suggest needs, to reach this pool."""
    is_usual = pool == DEFAULT_POOL == (os.environ.get("CONDORBOX_POOL") or DEFAULT_POOL)
    return "" if is_usual else f" --name {pool}"


def with_name_flag(line: str, pool: str) -> str:
    """For a node's message that ends with a command to type. The node does not know where its reader types."""
    ends_with_a_command = line.endswith(
        tuple(f"condorbox {each}" for each in ("jobs --failed", "doctor", "release", "up"))
    )
    return line + name_flag(pool) * ends_with_a_command


def is_draining(node: Container) -> bool:
    """Whether it is a worker that has been replaced, and has been left to finish its jobs."""
    return node.name.endswith(DRAINING)


def _running_pools(engine: Engine) -> set[str]:
    return {node.labels[POOL_LABEL] for node in engine.containers(POOL_LABEL)}


def _default_name(engine: Engine) -> str:
    """That of the only pool that is up, or else of the only one that there is, unless a pool has the usual name."""
    running = _running_pools(engine)
    every = running | {labels[POOL_LABEL] for labels in engine.volume_labels(POOL_LABEL).values()}
    return name.pop() if DEFAULT_POOL not in every and len(name := running or every) == 1 else DEFAULT_POOL


class Pool:
    def __init__(self, engine: Engine, name: str | None) -> None:
        self.engine, self.name = engine, name or _default_name(engine)
        self.label = f"{POOL_LABEL}={self.name}"

    def nodes(self) -> list[Container]:
        """Less the workers that have drained. No container can remove itself, so those stay until the next change."""
        found = [node for node in self.engine.containers(self.label) if node.labels[ROLE_LABEL] != RELAY]
        if not (found := [node for node in found if node.state == "running" or not is_draining(node)]):
            others = ", ".join(sorted(_running_pools(self.engine) - {self.name}))
            choose = f". Or choose one that is, with --name or CONDORBOX_POOL: {others}" * bool(others)
            raise Problem(f"no pool named {self.name} is up. Start one with: condorbox up --name {self.name}{choose}")
        return found

    def options(self) -> Options:
        return saved_options.load(self.engine, self.name) or Options()

    def existing_options(self) -> Options:
        if not (found := saved_options.load(self.engine, self.name)):
            raise Problem(f"there is no pool named {self.name}. Start one with: condorbox up --name {self.name}")
        return found

    def outdated_folders(self) -> dict[Path, str]:
        """The shared folders that jobs do not see as they are now, each with a sentence that says so."""
        shares = self.options().share
        sharing = (node for node in self.nodes() if node.labels[ROLE_LABEL] != "head" and not is_draining(node))
        with ThreadPoolExecutor(8) as threads:
            seen = threads.map(lambda node: list(mounts.outdated(self.engine, node, shares)), sharing)
        found = {folder for folders in seen for folder in folders}
        cause = "since it was replaced, mounted or unmounted under the running pool. Run: condorbox up --name"
        return {folder: f"jobs do not see what {folder} holds now, {cause} {self.name}" for folder in sorted(found)}

    def check_folders(self) -> None:
        """Refuse to start anything from inside an outdated folder, and warn of any other."""
        outdated = self.outdated_folders()
        with suppress(FileNotFoundError):  # the current folder has been deleted
            if around := next(filter(Path.cwd().is_relative_to, outdated), None):
                raise Problem(outdated[around])
        for problem in outdated.values():
            warn(problem)

    def hostname(self, node: Container) -> str:
        return node.name.removeprefix(f"{self.name}-").removesuffix(DRAINING)

    def seat(self, node: Container) -> str:
        return node.labels.get(SEAT_LABEL) or self.hostname(node)

    @property
    def submit_node(self) -> str:
        if not any(node.labels[ROLE_LABEL] == "submit" and node.state == "running" for node in self.nodes()):
            if joined := self.options().joined:
                raise Problem(f"this machine has only workers, for the pool at {joined.address}. Run this there")
            raise Problem(f"the submit node of {self.name} is not running. Run: condorbox up --name {self.name}")
        return f"{self.name}-submit"

    def as_user(self, command: Sequence[str]) -> Result:
        return self.engine.execute(self.submit_node, [NODE, "shell", *command])

    def shell(
        self, command: Sequence[str], *, terminal: bool, user: str | None = None, folder: str | None = None
    ) -> int:
        """Like `as_user`, on the caller's own input and output. With no command, a login shell."""
        choices = [f"{option}={value}" for option, value in (("--user", user), ("--chdir", folder)) if value]
        node, words, tag = self.submit_node, [NODE, "shell", *choices, *command], secrets.token_hex(8)
        if terminal:
            return self.engine.attach(node, words, terminal=True)

        def end(number: int) -> bool:
            return not self.engine.execute(node, [BUSYBOX, "sh", "-c", END_SESSION, "sh", tag, str(number)]).status

        leader = [BUSYBOX, "sh", "-c", LEAD_SESSION, f"session-{tag}"]
        return self.engine.attach(node, [*leader, *words], terminal=False, on_signal=end)

    def ask(self, tool: str, *arguments: str, node: str | None = None) -> list[str] | None:
        """The lines that one of HTCondor's tools prints, by default on the submit node. None if that fails."""
        try:
            node = node or self.submit_node
        except Problem:
            return None
        quietly = [BUSYBOX, "sh", "-c", 'exec "$@" 2>/dev/null', "sh", f"{BIN}/{tool}", *arguments]
        answer = self.engine.execute(node, quietly)
        return None if answer.status else answer.output.splitlines()
