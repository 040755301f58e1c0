"""A batch job and a parallel job on a pool that exists only for them."""

import os
from collections.abc import Mapping

import click

from condorbox.console import Error, step
from condorbox.engine import Engine
from condorbox.pool import NODE, Pool


def run(engine: Engine, images: Mapping[str, str]) -> None:
    pool = Pool(engine, f"condorbox-demo-{os.getpid()}")
    try:
        pool.up(images, workers=2, internal=True)
        with step("Running a batch job, then a parallel job on both workers"):
            jobs = pool.as_user([NODE, "selftest"])
        click.echo(f"\n{jobs.output}\n{pool.as_user(['condor_status']).output}")
        if jobs.status:
            raise Error("the demo's jobs failed; their output is above")
    finally:
        with step("Removing the pool"):
            pool.down(delete=True)
    click.echo("To keep a pool running: condorbox up")
