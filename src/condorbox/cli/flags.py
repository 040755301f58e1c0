"""The flags that several commands take."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from condorbox import __version__
from condorbox.images import names
from condorbox.images.sources import VERSIONS
from condorbox.jobs.program import option
from condorbox.pool import caller, options
from condorbox.pool.pool import DEFAULT_POOL, Pool, name_flag
from condorbox.rules.messages import Problem

repeatable = partial(option, multiple=True)
version = click.version_option(
    __version__, message=f"condorbox %(version)s, for HTCondor {VERSIONS['htcondor_tested']}"
)
base_image, runtime_image = partial(names.image, "--base"), partial(names.image, "--runtime")
base = option("--base", "IMAGE", base_image, "Any local or pullable Linux image.  [default: a small Debian]")
runtime = option("--runtime", "IMAGE", runtime_image, "Take the runtime from an init image built earlier.")
_debian = partial(
    click.option,
    "--debian-from",
    type=click.Choice(["auto", "registry", "mirror"], case_sensitive=False),
    default="auto",
    envvar="CONDORBOX_DEBIAN_FROM",
    help="Pull Debian, or bootstrap it from this host's mirror.  [default: the first that works]",
)
debian, hidden_debian = _debian(), _debian(hidden=True)
name = option(
    "--name",
    "POOL",
    names.pool,
    f"[default: $CONDORBOX_POOL, the only pool, or {DEFAULT_POOL}]",
    envvar="CONDORBOX_POOL",
)
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
user = click.option("--user", metavar="NAME", help="[default: your own account]")
lifetime = click.option(
    "--lifetime", metavar="TIME", default="30d", show_default=True, help="Such as 12h, and at most 365d."
)
address = click.option(
    "--address", metavar="HOST[:PORT]", help="Where the pool is, as seen from there.  [default: where it listens]"
)
WORKER_OPTIONS = (
    click.option("--workers", metavar="N", type=click.IntRange(1, 200), help=f"[default: {options.Options.workers}]"),
    name,
    repeatable("--share", "DIR[:TARGET][:ro]", options.share, "Jobs from this folder run in it, as their owner."),
    option("--cpus", "N", options.cpus, "Each worker's limit."),
    option("--memory", "SIZE", options.memory, "Each worker's limit, such as 4G."),
    repeatable("--env", "NAME[=VALUE]", options.variable, "For every node, job and shell. NAME alone takes yours."),
    repeatable("--config", "FILE", options.config, "HTCondor config, copied to every node."),
    click.option("--gpus/--no-gpus", default=None, help="Give the worker this machine's GPUs."),
    runtime,
    debian,
)


def for_workers(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `up` and `join` have in common."""
    for each_option in reversed(WORKER_OPTIONS):
        command = each_option(command)
    return command


def user_of(pool: Pool, user: str | None) -> str:
    """The account that --user names, or else the caller's own."""
    chosen = pool.options()
    if user is not None and user not in chosen.user_names():
        raise Problem(f"pool {pool.name} has no user {user!r}. Its users are: {', '.join(chosen.user_names())}")
    if own := user or caller.among(chosen.user):
        return own
    if caller.uid() and chosen.user_names() != ["user1"]:
        command = f"condorbox user add {caller.identity(chosen.share)}{name_flag(pool.name)}"
        raise Problem(f"you have no account in pool {pool.name}. To add one: {command}")
    return chosen.user_names()[0]
