"""The commands that start, change and stop a pool."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from condorbox.cli import changing, flags
from condorbox.console import note
from condorbox.engine import Engine
from condorbox.images import build
from condorbox.jobs.program import option
from condorbox.pool import certificates, demo, invitation, options, plan, up, web
from condorbox.pool.plan import POOL_IMAGES
from condorbox.pool.pool import DEFAULT_POOL, Pool, is_draining, name_flag
from condorbox.pool.rollout import Manner, Rollout
from condorbox.reports import dashboard, deletion, status
from condorbox.rules.layout import NODE
from condorbox.rules.messages import Problem, plain

listen = partial(options.endpoint, flag="--listen")
pages = partial(options.endpoint, flag="--web")


def _named(given: dict[str, Any]) -> dict[str, Any]:
    return {flag: value for flag, value in given.items() if value is not None}


def _certificate(file: str | None, key: str | None) -> dict[str, Any]:
    if file is not None and file.strip().lower() != "none":
        return {"web_certificate": certificates.read(file, key)}
    if key is not None:
        raise Problem("--web-key goes with a certificate. Add --web-certificate FILE")
    return {"web_certificate": None} if file else {}


def _show_totals(pool: Pool) -> None:
    changing.show_draining(pool)
    seats = plan.worker_seats(pool.options())  # workers on other images share what those on the base have
    hosts = {pool.hostname(node) for node in pool.nodes() if not is_draining(node) and not seats.get(pool.seat(node))}
    own = [slot for slot in status.slots(pool) or () if slot["worker"] in hosts]
    click.echo(dashboard.totals(own, pool.engine.machine))


@click.command("up")
@flags.base
@flags.for_workers
@flags.repeatable("--user", "NAME[:UID[:GID...]]", options.user, " [default: you with --share, else user1]")
@option("--metrics", "[ADDRESS:]PORT", options.endpoint, "Publish Prometheus metrics, by default on 127.0.0.1.")
@option("--listen", "[ADDRESS:]PORT", listen, "Open the client port, by default on 127.0.0.1.")
@click.option("--no-listen", is_flag=True, help="Close that port.")
@option("--web", "[ADDRESS:]PORT", pages, "Serve pages and API, by default on 127.0.0.1. Notebooks take PORT+1.")
@click.option("--no-web", is_flag=True, help="Close those ports.")
@click.option("--web-certificate", metavar="FILE", help="The pages' certificate, in PEM, or none for the pool's own.")
@click.option("--web-key", metavar="FILE", help="Its key.  [default: in the same file]")
@option("--max-time", "TIME", options.max_time, "The longest that any job may run, such as 48h, or none.")
@click.option("--new-secret", is_flag=True, help="Restart every node, and refuse all invitations and tokens so far.")
@click.option("--internal/--no-internal", default=None, help="Cut the pool off from every other network.")
@click.option("--reset", is_flag=True, help="Forget the options given before.")
@changing.with_a_manner
def start(name: str | None, manner: Manner, reset: bool, debian_from: str, **given: Any) -> None:
    """Start a pool on this machine's Docker or Podman, or change one. It keeps the options that you do not name."""
    pool, manner = Pool(Engine(), name), replace(manner, new_secret=given.pop("new_secret"))
    lifted = {"listen": given.pop("no_listen"), "web": given.pop("no_web"), "max_time": given["max_time"] == 0}
    certificate = _certificate(given.pop("web_certificate"), given.pop("web_key"))
    named = _named(given) | certificate | {flag: None for flag, is_lifted in lifted.items() if is_lifted}
    chosen, name = up.run(pool, named, manner, reset=reset, debian_from=debian_from), pool.name
    if manner.dry_run:
        return
    _show_totals(pool)
    if chosen.share:
        click.echo(f"Shared with {', '.join(chosen.user_names())}: {', '.join(map(str, chosen.share))}")
    if chosen.metrics:
        click.echo(f"Metrics: http://{chosen.metrics}/metrics")
    if chosen.listen:
        click.echo(f"Listening at {chosen.listen}, for those whom `condorbox client` or `condorbox invite` lets in.")
    if where := web.url(chosen):
        click.echo("\n  ".join(filter(None, [f"Pages: {where}", web.reach(pool, chosen)])))
        click.echo("  Notebooks use the next port, so a firewall or a tunnel has to pass both.")
        click.echo(f"  To open them, signed in: condorbox web{name_flag(name)}")
        click.echo(f"  To let a user in: condorbox token USER{name_flag(name)}")
    first = f"run{name_flag(name)} -- hostname" if chosen.share else f"shell{name_flag(name)}"
    click.echo(f"Pool {name} is ready. Try: condorbox {first}")


@click.command()
@flags.folder
@option("--base", "IMAGE", flags.base_image, "[default: the pool's]")
@flags.for_workers
@changing.with_a_manner
def join(folder: Path, name: str | None, manner: Manner, debian_from: str, **given: Any) -> None:
    """Start workers on this machine for the pool whose invitation is in DIR, or change them."""
    invited = invitation.read(folder)
    pool = Pool(Engine(), name)
    if not name and not pool.options().joined:
        pool = Pool(pool.engine, DEFAULT_POOL)
    up.join(pool, invited, _named(given), manner, debian_from=debian_from)
    if not manner.dry_run:
        _show_totals(pool)
        click.echo(f"They have joined the pool at {invited.address}. To leave it: condorbox down{name_flag(pool.name)}")
        worker = next(node for node in pool.nodes() if not is_draining(node))
        for line in pool.engine.execute(worker.name, [NODE, "doctor"]).output.splitlines():
            if line.startswith("Note: "):
                click.echo(plain(line))


@click.command()
@flags.name
@click.option("--delete", "--volumes", "-v", is_flag=True, help="Also delete the job queue, the homes and the options.")
@flags.yes
def down(name: str | None, delete: bool, yes: bool) -> None:
    """Stop a pool, or leave one. Its queue, homes and options stay for the next `up`, as do shared folders."""
    pool = Pool(Engine(), name)
    if delete and not name and pool.name != DEFAULT_POOL:
        raise Problem(f"--delete needs the pool's name. To delete {pool.name}, add --name {pool.name}")
    name, joined, asks = pool.name, pool.options().joined, not yes and sys.stdin.isatty()
    if asks and delete and (doomed := deletion.losses(pool)):
        note("\n  ".join([f"This deletes pool {name} for good, with:", *map(plain, doomed)]))
        keep = f". To stop the pool and keep all that: condorbox down{name_flag(name)}"
        changing.confirm("Delete it?", yes=False, otherwise=keep)
    elif asks and (running := deletion.running_jobs(pool)):
        changing.confirm(f"This interrupts {running}, which will start over. Go on?", yes=False)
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
