"""A pool on this machine's Docker. Its state is the engine's: everything carries the pool's label."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from condorbox import memory, mounts, plan
from condorbox.console import Error
from condorbox.console import step as step  # promised here too
from condorbox.engine import Container, Engine, Result
from condorbox.memory import POOL_LABEL as POOL_LABEL  # promised here too
from condorbox.memory import ROLE_LABEL as ROLE_LABEL  # promised here too
from condorbox.options import Options
from condorbox.plan import BIN, BUSYBOX, RELAY
from condorbox.plan import IMAGE_OF as IMAGE_OF  # promised here too
from condorbox.plan import NODE as NODE  # promised here too
from condorbox.rollout import START_SECONDS as START_SECONDS  # promised here too
from condorbox.rollout import Rollout
from condorbox.sources import archive as archive  # promised here too


class Pool:
    def __init__(self, engine: Engine, name: str) -> None:
        self.engine, self.name = engine, name
        self.label = f"{POOL_LABEL}={name}"

    def nodes(self) -> list[Container]:
        if not (found := [node for node in self.engine.containers(self.label) if node.labels[ROLE_LABEL] != RELAY]):
            raise Error(f"no pool named {self.name} is up. Start one with: condorbox up --name {self.name}")
        return found

    def options(self) -> Options:
        return memory.recall(self.engine, self.name) or Options()

    def outdated_folders(self) -> dict[Path, str]:
        """Those of this machine that jobs do not see as they are, each with a sentence that says so."""
        shares, sharing = self.options().share, (node for node in self.nodes() if node.labels[ROLE_LABEL] != "head")
        found = {folder for node in sharing for folder in mounts.outdated(self.engine, node, shares)}
        return {
            folder: f"jobs do not see what {folder} holds now, since it was replaced, mounted or unmounted under the "
            f"running pool. Run: condorbox up --name {self.name}"
            for folder in sorted(found)
        }

    def hostname(self, node: Container) -> str:
        return node.name.removeprefix(f"{self.name}-")

    def up(self, images: Mapping[str, str], workers: int, *, internal: bool = False, gpus: bool = False) -> None:
        """Bring the pool to this size and these images, and wait until it can run a job. An isolated one stays so."""
        with memory.alone(self.name):
            before = memory.recall_whole(self.engine, self.name) or Options()
            base = memory.base_of(self.engine, images[IMAGE_OF["worker"]])
            chosen = replace(before, base=base, workers=workers, internal=internal or before.internal, gpus=gpus)
            Rollout(self).become(plan.containers(self.name, images, chosen), before, chosen)

    def down(self, *, delete: bool) -> bool:
        """Stop the pool, and say whether there was anything to remove."""
        return Rollout(self).down(delete=delete)

    @property
    def submit_node(self) -> str:
        if not any(node.labels[ROLE_LABEL] == "submit" and node.state == "running" for node in self.nodes()):
            if joined := self.options().joined:
                raise Error(f"this machine has only workers, for the pool at {joined.address}. Run this there")
            raise Error(f"the submit node of {self.name} is not running. Run: condorbox up --name {self.name}")
        return f"{self.name}-submit"

    def as_user(self, command: Sequence[str]) -> Result:
        return self.engine.execute(self.submit_node, [NODE, "shell", *command])

    def shell(
        self, command: Sequence[str], *, terminal: bool, user: str | None = None, folder: str | None = None
    ) -> int:
        """Like `as_user`, on the caller's own input and output. With no command, a login shell."""
        choices = [f"{option}={value}" for option, value in (("--user", user), ("--chdir", folder)) if value]
        return self.engine.attach(self.submit_node, [NODE, "shell", *choices, *command], terminal=terminal)

    def ask(self, tool: str, *arguments: str, node: str | None = None) -> list[str] | None:
        """The lines that one of HTCondor's tools prints, by default on the submit node. None if that fails."""
        try:
            node = node or self.submit_node
        except Error:
            return None
        quietly = [BUSYBOX, "sh", "-c", 'exec "$@" 2>/dev/null', "sh", f"{BIN}/{tool}", *arguments]
        answer = self.engine.execute(node, quietly)
        return None if answer.status else answer.output.splitlines()

    def slots(self) -> str:
        return self.as_user(["condor_status"]).output.strip()

    def jobs(self) -> str:
        return self.as_user(["condor_q", "-allusers"]).output.strip()
