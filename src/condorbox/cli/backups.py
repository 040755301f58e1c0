"""The commands that back a pool up, and bring one back."""

import os
import time
from pathlib import Path
from typing import IO

import click
from rich.filesize import decimal as size

from condorbox.cli import flags
from condorbox.engine import Engine
from condorbox.images import names
from condorbox.jobs.program import option
from condorbox.pool import access, backup
from condorbox.pool.pool import Pool
from condorbox.rules.messages import Problem, plain


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
@flags.name
@flags.runtime
@flags.debian
def back_up(file: Path, name: str | None, runtime: str | None, debian_from: str) -> None:
    """Back up a pool to a new file, while its jobs keep running.

    FILE gets the job queue, the history, the homes, the usage records, the options and the pool's keys, so keep it
    private. Shared folders and images are not included.
    """
    if str(file) == "-":
        raise Problem("a backup goes to a file, so that only you can read it. Name a file instead of -")
    backup.write(pool := Pool(Engine(), name), file, runtime, debian_from)
    click.echo(f"Pool {pool.name} is in {file}, {size(file.stat().st_size)}. Keep it private: it has the pool's keys.")


@click.command()
@click.argument("file", type=click.File("rb"))
@option(
    "--name",
    "POOL",
    names.pool,
    "The name of the new pool.  [default: $CONDORBOX_POOL, or else the name in the backup]",
    envvar="CONDORBOX_POOL",
)
@flags.runtime
@flags.debian
def restore(file: IO[bytes], name: str | None, runtime: str | None, debian_from: str) -> None:
    """Make a new pool from a backup.

    FILE is what `backup` wrote. The new pool is down until you run `up`. Its jobs are held (kept from starting) until
    you run `release`, so that no job runs in the original pool and in the copy at once.
    """
    pool = backup.restore(Engine(), file, name, runtime, debian_from)
    lines = [f"Pool {pool.name} is restored as it was at {time.ctime(pool.made)}, and is down.", *pool.jobs]
    for share in pool.options.share:
        if os.path.isdir(share.source):
            lines += [f"It shares {share.source} as that folder is now, since a backup holds no shared folder."]
        else:
            lines += [
                f"Its shared folder {share.source} is missing. Bring it back before `up`. "
                f"If it has moved, use `share remove`, and then `share add NEW:{share.target}`."
            ]
    for flag, address in pool.options.endpoints().items():
        lines += [f"It has {flag} {address}. If that port is in use, give `up` another port."]
    lines += [f"Start it with: condorbox up --name {pool.name}"]
    lines += [f"Once the original has stopped, let its jobs run with: condorbox release --name {pool.name}"]
    click.echo("\n".join(map(plain, lines)))


def _tell(name: str | None, command: str) -> None:
    pool = Pool(Engine(), name)
    click.echo("\n".join(map(plain, access.tell(pool, pool.submit_node, command).splitlines())))


@click.command()
@flags.name
def release(name: str | None) -> None:
    """Start the jobs that `restore` or `repair` put on hold.

    Jobs that are held for any other reason stay held.
    """
    _tell(name, "release")


@click.command()
@flags.name
def repair(name: str | None) -> None:
    """Repair a job queue that `doctor` reports as damaged.

    If the queue's file is not damaged, nothing is changed.
    """
    _tell(name, "repair")
