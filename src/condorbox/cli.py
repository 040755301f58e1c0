"""The commands. They parse and print; the work is done in the modules that they call."""

import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from condorbox import access, caller, dashboard, deletion, demo, invitation, names, recipes, secret
from condorbox import build as builds
from condorbox import doctor as doctors
from condorbox import logs as node_logs
from condorbox import options as option
from condorbox import status as statuses
from condorbox import up as ups
from condorbox.console import OURS, Error, note, plain, table
from condorbox.console import step as step  # promised here too
from condorbox.engine import Engine, explained
from condorbox.flags import (
    DEFAULT_POOL,
    address_option,
    base_option,
    checked,
    debian_option,
    each,
    folder_argument,
    for_workers,
    name_option,
    runtime_option,
    user_option,
    version_option,
)
from condorbox.options import Options
from condorbox.plan import POOL_IMAGES
from condorbox.pool import IMAGE_OF as IMAGE_OF  # promised here too
from condorbox.pool import NODE as NODE  # promised here too
from condorbox.pool import ROLE_LABEL as ROLE_LABEL  # promised here too
from condorbox.pool import Pool
from condorbox.sources import VERSIONS as VERSIONS  # promised here too


class Command(click.Command):
    """Ends with one line, whatever goes wrong."""

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with explained():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("condorbox: interrupted", err=True)
            ctx.exit(130)


class Group(click.Group):
    command_class = Command


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@version_option
def main() -> None:
    """A private HTCondor pool on any container image."""


@main.command(context_settings={"help_option_names": ["-h", "--help"]})
@base_option
@click.option(
    "--role",
    "roles",
    multiple=True,
    type=click.Choice(recipes.ROLES, case_sensitive=False),
    help="Repeatable. The head gains nothing from a big base.  [default: all five]",
)
@click.option("--platform", type=click.Choice(builds.PLATFORMS, case_sensitive=False), help="[default: the base's]")
@runtime_option
@click.option(
    "--repository",
    metavar="PREFIX",
    default=names.DEFAULT_REPOSITORY,
    show_default=True,
    callback=checked(names.repository),
)
@click.option("--tag", metavar="TAG", callback=checked(names.tag), help="[default: from the versions and the base]")
@debian_option
@click.option("--refresh", is_flag=True, help="Take today's packages of Debian, for their security fixes.")
@click.option("--any-htcondor", is_flag=True, help="Take the HTCondor that Debian has, even if it is untested.")
@click.option("--push", is_flag=True, help="Push the images and print their digests.")
@click.option("--dry-run", is_flag=True, help="Print the Dockerfiles. Needs no engine.")
@version_option
def build(roles: tuple[str, ...], push: bool, dry_run: bool, **options: Any) -> None:
    """Build the init, head, submit, worker-gpu and mini images."""
    request = builds.Request(roles=tuple(dict.fromkeys(roles)) or recipes.ROLES, **options)
    if dry_run:
        for name, dockerfile in builds.dockerfiles(request).items():
            click.echo(f"# ---- {name} ----\n{dockerfile}")
        return
    if push and request.repository == names.DEFAULT_REPOSITORY:
        raise Error("--push needs a place to push to. Add --repository registry.example.org/team/condorbox")
    engine = Engine()
    images = builds.build(engine, request)
    digests = builds.push(engine, images) if push else {}
    rows = [["ROLE", "IMAGE", "SIZE", "DIGEST" if push else ""]]
    for role, name in images.items():
        image = engine.image(name)
        rows.append([role, name, f"{image.size / 1e6:.0f} MB" if image else "", digests.get(role, "")])
    table(rows)
    reused = {"--base": request.base, "--runtime": request.runtime}
    arguments = [word for option, value in reused.items() if value for word in (option, value)]
    click.echo(f"\nTo start a pool on this machine: {_program()} {shlex.join(['up', *arguments])}")


def _program() -> str:
    """How to call us. Someone who typed `python build.py` may not have us on the PATH."""
    beside = Path(sys.executable).with_name("condorbox")
    return str(beside) if Path(sys.argv[0]).name == "build.py" and beside.exists() else "condorbox"


def _named(options: dict[str, Any]) -> dict[str, Any]:
    return {flag: value for flag, value in options.items() if value is not None}


def _name_flag(name: str) -> str:
    return "" if name == DEFAULT_POOL else f" --name {name}"


def _user(pool: Pool, user: str | None) -> str:
    chosen = pool.options()
    if user is not None and user not in chosen.user_names():
        raise Error(f"pool {pool.name} has no user {user!r}. Its users are: {', '.join(chosen.user_names())}")
    if own := user or caller.among(chosen.user):
        return own
    if caller.uid() and chosen.user_names() != ["user1"]:
        everyone = " ".join(f"--user {each}" for each in (*chosen.user, caller.identity(chosen.share)))
        raise Error(
            f"you have no account in pool {pool.name}. To add one: condorbox up{_name_flag(pool.name)} {everyone}"
        )
    return chosen.user_names()[0]


def _show_totals(pool: Pool) -> None:
    hosts = set(map(pool.hostname, pool.nodes()))
    own = [slot for slot in statuses.slots(pool) or () if slot["worker"] in hosts]
    click.echo(dashboard.totals(own, pool.engine.machine))


@main.command()
@base_option
@click.option("--workers", metavar="N", type=click.IntRange(1, 200), help=f"[default: {Options.workers}]")
@for_workers
@click.option(
    "--user",
    metavar="NAME[:UID[:GID]]",
    multiple=True,
    callback=each(option.user),
    help="Repeatable.  [default: you with --share, else user1]",
)
@click.option(
    "--metrics",
    metavar="[ADDRESS:]PORT",
    callback=checked(option.endpoint),
    help="Publish Prometheus metrics, by default on 127.0.0.1.",
)
@click.option(
    "--listen",
    metavar="[ADDRESS:]PORT",
    callback=checked(lambda value: option.endpoint(value, "--listen")),
    help="Open a port for clients and other machines, by default on 127.0.0.1.",
)
@click.option("--no-listen", is_flag=True, help="Close that port.")
@click.option("--new-secret", is_flag=True, help="Restart every node, and refuse all invitations and tokens so far.")
@click.option("--internal/--no-internal", default=None, help="Cut the pool off from every other network.")
@click.option("--reset", is_flag=True, help="Forget the options given before.")
def up(
    name: str, reset: bool, debian_from: str, no_listen: bool = False, new_secret: bool = False, **options: Any
) -> None:
    """Start a pool on this machine's Docker or Podman, or change one. It keeps the options that you do not name."""
    pool, named = Pool(Engine(), name), _named(options) | ({"listen": None} if no_listen else {})
    chosen = ups.run(pool, named, reset=reset, debian_from=debian_from, new_secret=new_secret)
    _show_totals(pool)
    if chosen.share:
        click.echo(f"Shared with {', '.join(chosen.user_names())}: {', '.join(map(str, chosen.share))}")
    if chosen.metrics:
        click.echo(f"Metrics: http://{chosen.metrics}/metrics")
    if chosen.listen:
        click.echo(f"Listening at {chosen.listen}, for those whom `condorbox client` or `condorbox invite` lets in.")
    click.echo(f"Pool {name} is ready. To submit jobs: condorbox shell{_name_flag(name)}")


@main.command()
@folder_argument
@name_option
@user_option
@click.option("--lifetime", metavar="TIME", default="30d", show_default=True, help="Such as 12h, and at most 365d.")
@address_option
def client(folder: Path, name: str, user: str | None, lifetime: str, address: str | None) -> None:
    """Write a config and a user's token to DIR, with which PyPI's htcondor submits from outside."""
    pool = Pool(Engine(), name)
    where, user = access.address(pool, address), _user(pool, user)
    access.write_client(pool, folder, where, user, lifetime)
    click.echo(f"Whoever has {folder} can act as {user} at {where}, for {lifetime}. To use it:")
    click.echo(
        f"  pip install htcondor\n  export CONDOR_CONFIG={shlex.quote(str(folder.absolute() / 'condor_config'))}"
    )


@main.command()
@click.argument("user")
@name_option
def revoke(user: str, name: str) -> None:
    """Refuse all the tokens that USER has had so far. Their jobs stay."""
    pool = Pool(Engine(), name)
    click.echo(access.tell(pool, pool.submit_node, "revoke", user).removeprefix(OURS), nl=False)


@main.command()
@folder_argument
@name_option
@address_option
def invite(folder: Path, name: str, address: str | None) -> None:
    """Write to DIR all that another machine needs to add workers, and no more."""
    pool = Pool(Engine(), name)
    where = access.address(pool, address)
    access.write_invitation(pool, folder, where)
    click.echo(
        f"{folder} holds worker credentials only, for {where}. Whoever has it gets jobs, and can read their files."
    )
    if invitation.is_loopback(where):
        click.echo("No other machine can call that address. For one, use --listen 0.0.0.0:PORT, or --address.")
    else:
        click.echo(f"Copy it to the other machine, and there run: condorbox join {shlex.quote(folder.absolute().name)}")


@main.command()
@folder_argument
@click.option(
    "--base",
    metavar="IMAGE",
    callback=checked(lambda value: names.image("--base", value)),
    help="[default: the pool's]",
)
@click.option("--workers", metavar="N", type=click.IntRange(1, 200), help="[default: 1]")
@for_workers
def join(folder: Path, name: str, debian_from: str, **options: Any) -> None:
    """Start workers on this machine for the pool whose invitation is in DIR, or change them."""
    invited = invitation.read(folder)
    pool = Pool(Engine(), name)
    ups.join(pool, invited, _named(options), debian_from=debian_from)
    _show_totals(pool)
    click.echo(f"They have joined the pool at {invited.address}. To leave it: condorbox down{_name_flag(name)}")


@main.command()
@name_option
@click.option("--json", "as_json", is_flag=True, help="Print it as one line of JSON.")
@click.option("--watch", is_flag=True, help="Keep it up to date until interrupted.")
def status(name: str, as_json: bool, watch: bool) -> None:
    """Show what the workers are doing, each user's jobs, and why any cannot start."""
    pool = Pool(Engine(), name)
    if watch:
        with suppress(KeyboardInterrupt):
            dashboard.watch(statuses.follow(pool), as_json=as_json)
    else:
        dashboard.show(statuses.read(pool), as_json=as_json)


@main.command(context_settings={"allow_interspersed_args": False})
@name_option
@user_option
@click.argument("command", nargs=-1)
def shell(name: str, user: str | None, command: tuple[str, ...]) -> None:
    """Open a shell, or run COMMAND, on the submit node. It starts in this folder if that is shared."""
    pool = Pool(Engine(), name)
    chosen, terminal = pool.options(), sys.stdin.isatty() and sys.stdout.isatty()
    user, folder = _user(pool, user), None
    outdated = pool.outdated_folders()
    with suppress(FileNotFoundError):  # the current folder has been deleted
        folder = chosen.inside(here := Path.cwd())
        if around := next(filter(here.is_relative_to, outdated), None):
            raise Error(outdated[around])
    for problem in outdated.values():
        note(f"{OURS}warning: {problem}")
    if chosen.share and not folder and terminal:
        note("This folder is not shared, so you start in your home on the submit node.")
    if chosen.user_names() == [user]:
        user = None  # it is the node's default, and an earlier release's node knows no --user
    sys.exit(pool.shell(command, terminal=terminal, user=user, folder=folder))


@main.command()
@name_option
@click.argument("node", required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on until interrupted.")
def logs(name: str, node: str | None, follow: bool) -> None:
    """Show the logs of all nodes, or of NODE: head, submit, worker or worker-1."""
    with suppress(KeyboardInterrupt):
        for line in node_logs.lines(Pool(Engine(), name), node, follow=follow):
            click.echo(plain(line))


@main.command()
@name_option
@click.argument("job", required=False)
def doctor(name: str, job: str | None = None) -> None:
    """Find what is wrong with a pool, or why one JOB waits, and say how to fix it."""
    pool, healthy = Pool(Engine(), name), True
    for report in doctors.examine(pool) if job is None else [doctors.explain(pool, job)]:
        healthy = healthy and report.healthy
        for line in report.lines:
            click.echo(plain(f"{report.node}: {line}"))
    sys.exit(0 if healthy else 1)


@main.command()
@name_option
@click.option("--delete", "--volumes", "-v", is_flag=True, help="Also delete the job queue, the homes and the options.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before deleting.")
def down(name: str, delete: bool, yes: bool = False) -> None:
    """Stop a pool, or leave one. Its queue, homes and options stay for the next `up`, as do shared folders."""
    pool = Pool(Engine(), name)
    joined = pool.options().joined
    if delete and not yes and sys.stdin.isatty() and (doomed := deletion.losses(pool)):
        note("\n  ".join([f"This deletes pool {name} for good, with:", *map(plain, doomed)]))
        if not click.confirm("Delete it?", err=True):
            raise Error(f"nothing was changed. To stop the pool and keep all that: condorbox down{_name_flag(name)}")
    if not pool.down(delete=delete):
        click.echo(f"No pool named {name} is up.")
    elif joined:
        click.echo(f"The workers have left the pool at {joined.address}.")
    elif delete:
        click.echo(f"Pool {name} is deleted.")
    else:
        click.echo(f"Pool {name} is down. Its queue, homes and options are kept; --delete removes them.")


@main.command("demo")
@base_option
@runtime_option
@debian_option
def run_demo(**options: Any) -> None:
    """Build, run a batch and a parallel job on a new pool, and clean up."""
    engine = Engine()
    demo.run(engine, builds.build(engine, builds.Request(roles=POOL_IMAGES, **options)))


@main.command("secret")
@click.argument("file", type=click.Path(path_type=Path))
def write_secret(file: Path) -> None:
    """Write a strong pool password to FILE, which must not exist."""
    secret.write(file)
    click.echo(f"Wrote a new pool password to {file}")
