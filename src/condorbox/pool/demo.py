"""The job commands at work, on a pool that exists only for them."""

import os
from collections.abc import Mapping

import click

from condorbox.console import step
from condorbox.engine import Engine
from condorbox.pool import plan
from condorbox.pool.options import Options
from condorbox.pool.pool import Pool
from condorbox.pool.rollout import Manner, Rollout
from condorbox.rules.layout import BUSYBOX, RUNTIME
from condorbox.rules.messages import Problem

OPTIONS = Options(workers=2, internal=True)
# Each with the exit status that it should have.
COMMANDS = (
    ("condorbox run -- sh -c 'echo hello from $(hostname)'", 0),
    ("condorbox submit --array 1-4 -- sh -c '[ {} != ${BAD:-3} ] || { echo bad sample >&2; exit 1; }'", 0),
    ("condorbox wait 2", 1),
    ("condorbox retry 2 --env BAD=none", 0),
    ("condorbox wait 2", 0),
    ("condorbox-node selftest", 0),
    ("condorbox jobs", 0),
)


def run(engine: Engine, images: Mapping[str, str]) -> None:
    pool = Pool(engine, f"condorbox-demo-{os.getpid()}")
    try:
        Rollout(pool).become(plan.containers(pool.name, images, OPTIONS), Options(), OPTIONS, Manner())
        for command, expected in COMMANDS:
            click.echo(f"\n$ {command}")
            done = pool.as_user(
                [BUSYBOX, "sh", "-c", f"PATH=$PATH:{RUNTIME}/libexec; {command}"]
            )  # for a base with no sh
            click.echo(done.output, nl=False)
            if done.status != expected:
                raise Problem("that command failed; its output is above")
        click.echo()
    finally:
        with step("Removing the pool"):
            Rollout(pool).down(delete=True)
    click.echo("To keep a pool running: condorbox up")
