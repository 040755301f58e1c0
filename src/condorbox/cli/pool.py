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
@flags.repeatable(
    "--user",
    "NAME[:UID[:GID...]]",
    options.user,
    "An account in the pool, with optional numeric user and group ids. This option replaces the list of "
    "users, whereas `user add` adds to it. With a shared folder the default is your own account: under sudo "
    "the account that called sudo, and for root the folder's owner.  [default: user1, if no folder is shared]",
)
@option(
    "--metrics",
    "[ADDRESS:]PORT",
    options.endpoint,
    "Publish Prometheus metrics on this port. ADDRESS is 127.0.0.1 if you leave it out.  [default: off]",
)
@option(
    "--listen",
    "[ADDRESS:]PORT",
    listen,
    "Open the client port, which `invite` and `client` need. ADDRESS is 127.0.0.1 if you leave it out.  [default: off]",
)
@click.option("--no-listen", is_flag=True, help="Close the port that --listen opened.")
@option(
    "--web",
    "[ADDRESS:]PORT",
    pages,
    "Serve the web interface and the API on PORT, and notebooks on PORT+1. ADDRESS is 127.0.0.1 if you leave "
    "it out. The pool uses HTTPS on any other address, or with --web-certificate.  [default: off]",
)
@click.option("--no-web", is_flag=True, help="Close the two ports that --web opened.")
@click.option(
    "--web-certificate",
    metavar="FILE",
    help="The HTTPS certificate for the ports of --web, in PEM format. The word none goes back to the default.  "
    "[default: a certificate that the pool makes itself]",
)
@click.option(
    "--web-key",
    metavar="FILE",
    help="The private key of --web-certificate.  [default: the key in the certificate's file]",
)
@option(
    "--max-time",
    "TIME",
    options.max_time,
    "The longest that any job may run, such as 48h. A job that runs longer is stopped and held. The word none "
    "removes the limit.  [default: no limit]",
)
@click.option(
    "--new-secret",
    is_flag=True,
    help="Replace every container and its credentials, which ends all invitations, tokens and browser sessions. On "
    "a terminal, it asks before it interrupts jobs.",
)
@click.option(
    "--internal/--no-internal",
    default=None,
    help="Cut the pool off from every other network, including the internet. Each published port then goes through "
    "an extra container: relay, way-in or web-relay.  [default: off]",
)
@click.option(
    "--reset", is_flag=True, help="Forget all options given before, and also the added images and the users' limits."
)
@changing.with_a_manner
def start(name: str | None, manner: Manner, reset: bool, debian_from: str, **given: Any) -> None:
    """Start a pool on this machine, or change its options.

    It needs Docker or Podman. It builds any image that is missing, and returns when the pool can run a job. The pool
    remembers its options, so an option that you leave out stays as it was. A worker that has to be replaced finishes
    its running jobs first.

    \b
    Example:
      condorbox up --base python:3.13 --share .
    """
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
        click.echo("\n  ".join(filter(None, [f"Web interface: {where}", web.reach(pool, chosen)])))
        click.echo("  Notebooks use the next port, so a firewall or a tunnel has to pass both.")
        click.echo(f"  To open it, signed in: condorbox web{name_flag(name)}")
        click.echo(f"  To let a user in: condorbox token USER{name_flag(name)}")
    first = f"run{name_flag(name)} -- hostname" if chosen.share else f"shell{name_flag(name)}"
    click.echo(f"Pool {name} is ready. Try: condorbox {first}")


@click.command()
@flags.folder
@option(
    "--base",
    "IMAGE",
    flags.base_image,
    "The image that has the workers' software.  [default: the base image of the inviting pool]",
)
@flags.for_workers
@changing.with_a_manner
def join(folder: Path, name: str | None, manner: Manner, debian_from: str, **given: Any) -> None:
    """Add this machine's workers to a pool on another machine.

    DIR is the folder that `condorbox invite` wrote on the pool's machine. Run `join` again to change the workers, and
    `down` to leave the pool.
    """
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
@click.option(
    "--delete",
    "--volumes",
    "-v",
    is_flag=True,
    help="Also delete the job queue, the homes and the options, for good. Unless the pool is named condorbox, you "
    "must name it with --name.",
)
@flags.yes
def down(name: str | None, delete: bool, yes: bool) -> None:
    """Stop a pool, or leave a pool that this machine joined.

    It removes the containers and puts the running jobs back in the queue, so they start over. The queue, the homes and
    the options stay for the next `up`, unless you add --delete. Shared folders are never deleted. On a terminal, it
    asks before it interrupts or deletes anything.
    """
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
    """Show the job commands at work on a temporary pool.

    It builds the images, starts a pool, runs a few jobs and a parallel job, and then removes the pool.
    """
    engine = Engine()
    demo.run(engine, build.build(engine, build.Request(roles=POOL_IMAGES, **given)))
