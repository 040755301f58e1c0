"""The commands that start, change and stop a pool."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from condorbox.cli import flags
from condorbox.console import note
from condorbox.engine import Engine
from condorbox.images import build
from condorbox.jobs.program import option
from condorbox.pool import demo, invitation, options, up
from condorbox.pool.plan import POOL_IMAGES
from condorbox.pool.pool import Pool, name_flag
from condorbox.pool.rollout import Rollout
from condorbox.reports import dashboard, deletion, status
from condorbox.rules.messages import Problem, plain

listen = partial(options.endpoint, flag="--listen")


def _named(given: dict[str, Any]) -> dict[str, Any]:
    return {flag: value for flag, value in given.items() if value is not None}


def _show_totals(pool: Pool) -> None:
    hosts = set(map(pool.hostname, pool.nodes()))
    own = [slot for slot in status.slots(pool) or () if slot["worker"] in hosts]
    click.echo(dashboard.totals(own, pool.engine.machine))


@click.command("up")
@flags.base
@flags.for_workers
@flags.repeatable("--user", "NAME[:UID[:GID]]", options.user, " [default: you with --share, else user1]")
@option("--metrics", "[ADDRESS:]PORT", options.endpoint, "Publish Prometheus metrics, by default on 127.0.0.1.")
@option("--listen", "[ADDRESS:]PORT", listen, "Open the client port, by default on 127.0.0.1.")
@click.option("--no-listen", is_flag=True, help="Close that port.")
@click.option("--new-secret", is_flag=True, help="Restart every node, and refuse all invitations and tokens so far.")
@click.option("--internal/--no-internal", default=None, help="Cut the pool off from every other network.")
@click.option("--reset", is_flag=True, help="Forget the options given before.")
def start(name: str, reset: bool, debian_from: str, no_listen: bool, new_secret: bool, **given: Any) -> None:
    """Start a pool on this machine's Docker or Podman, or change one. It keeps the options that you do not name."""
    pool, named = Pool(Engine(), name), _named(given) | ({"listen": None} if no_listen else {})
    chosen = up.run(pool, named, reset=reset, debian_from=debian_from, new_secret=new_secret)
    _show_totals(pool)
    if chosen.share:
        click.echo(f"Shared with {', '.join(chosen.user_names())}: {', '.join(map(str, chosen.share))}")
    if chosen.metrics:
        click.echo(f"Metrics: http://{chosen.metrics}/metrics")
    if chosen.listen:
        click.echo(f"Listening at {chosen.listen}, for those whom `condorbox client` or `condorbox invite` lets in.")
    first = f"run{name_flag(name)} -- hostname" if chosen.share else f"shell{name_flag(name)}"
    click.echo(f"Pool {name} is ready. Try: condorbox {first}")


@click.command()
@flags.folder
@option("--base", "IMAGE", flags.base_image, "[default: the pool's]")
@flags.for_workers
def join(folder: Path, name: str, debian_from: str, **given: Any) -> None:
    """Start workers on this machine for the pool whose invitation is in DIR, or change them."""
    invited = invitation.read(folder)
    pool = Pool(Engine(), name)
    up.join(pool, invited, _named(given), debian_from=debian_from)
    _show_totals(pool)
    click.echo(f"They have joined the pool at {invited.address}. To leave it: condorbox down{name_flag(name)}")


@click.command()
@flags.name
@click.option("--delete", "--volumes", "-v", is_flag=True, help="Also delete the job queue, the homes and the options.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before deleting.")
def down(name: str, delete: bool, yes: bool) -> None:
    """Stop a pool, or leave one. Its queue, homes and options stay for the next `up`, as do shared folders."""
    pool = Pool(Engine(), name)
    joined = pool.options().joined
    if delete and not yes and sys.stdin.isatty() and (doomed := deletion.losses(pool)):
        note("\n  ".join([f"This deletes pool {name} for good, with:", *map(plain, doomed)]))
        if not click.confirm("Delete it?", err=True):
            raise Problem(f"nothing was changed. To stop the pool and keep all that: condorbox down{name_flag(name)}")
    if not Rollout(pool).down(delete=delete):
        click.echo(f"No pool named {name} is up.")
    elif joined:
        click.echo(f"The workers have left the pool at {joined.address}.")
    elif delete:
        click.echo(f"Pool {name} is deleted.")
    else:
        click.echo(f"Pool {name} is down. Its queue, homes and options are kept; --delete removes them.")


@click.command("demo")
@flags.base
@flags.runtime
@flags.debian
def run_demo(**given: Any) -> None:
    """Build, show the job commands at work on a new pool, and clean up."""
    engine = Engine()
    demo.run(engine, build.build(engine, build.Request(roles=POOL_IMAGES, **given)))
