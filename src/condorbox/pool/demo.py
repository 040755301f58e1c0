"""A batch job and a parallel job on a pool that exists only for them."""

import os
from collections.abc import Mapping

import click

from condorbox.console import step
from condorbox.engine import Engine
from condorbox.pool import plan
from condorbox.pool.options import Options
from condorbox.pool.pool import Pool
from condorbox.pool.rollout import Rollout
from condorbox.rules.layout import NODE
from condorbox.rules.messages import Problem

OPTIONS = Options(workers=2, internal=True)


def run(engine: Engine, images: Mapping[str, str]) -> None:
    pool = Pool(engine, f"condorbox-demo-{os.getpid()}")
    try:
        Rollout(pool).become(plan.containers(pool.name, images, OPTIONS), Options(), OPTIONS)
        with step("Running a batch job, then a parallel job on both workers"):
            jobs = pool.as_user([NODE, "selftest"])
        click.echo(f"\n{jobs.output}\n{pool.as_user(['condor_status']).output}")
        if jobs.status:
            raise Problem("the demo's jobs failed; their output is above")
    finally:
        with step("Removing the pool"):
            Rollout(pool).down(delete=True)
    click.echo("To keep a pool running: condorbox up")
