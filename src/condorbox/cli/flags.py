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
base = option(
    "--base",
    "IMAGE",
    base_image,
    "The image that has your software: any Linux image that is local or can be pulled.  [default: a small Debian]",
)
runtime = option(
    "--runtime",
    "IMAGE",
    runtime_image,
    "Take the runtime (HTCondor and condorbox's own programs) from an init image that `build` made earlier, "
    "whatever its HTCondor version. `up` refuses an image from an earlier release of condorbox.  [default: "
    "build the runtime here]",
)
_debian = partial(
    click.option,
    "--debian-from",
    type=click.Choice(["auto", "registry", "mirror"], case_sensitive=False),
    default="auto",
    envvar="CONDORBOX_DEBIAN_FROM",
    help="Where a build gets Debian: registry pulls the debian image, and mirror uses this machine's apt and "
    "Debian mirror. $CONDORBOX_DEBIAN_FROM sets it too.  [default: auto, the first of the two that works]",
)
debian, hidden_debian = _debian(), _debian(hidden=True)
name = option(
    "--name",
    "POOL",
    names.pool,
    "The pool on this machine to use, if you have several.  [default: $CONDORBOX_POOL, else the pool named "
    f"{DEFAULT_POOL}, else the only pool that is up or that exists]",
    envvar="CONDORBOX_POOL",
)
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
user = click.option("--user", metavar="NAME", help="Act as this user of the pool.  [default: your own account]")
lifetime = click.option(
    "--lifetime",
    metavar="TIME",
    default="30d",
    show_default=True,
    help="How long the token is valid, such as 12h. The longest is 365d.",
)
address = click.option(
    "--address",
    metavar="HOST[:PORT]",
    help="The address at which the other machine reaches this pool.  [default: the address of `up --listen`]",
)
WORKER_OPTIONS = (
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1, 200),
        help=f"The number of workers to start for each image.  [default: {options.Options.workers}]",
    ),
    name,
    repeatable(
        "--share",
        "DIR[:TARGET][:ro]",
        options.share,
        "Share a folder of this machine with the pool. A job that is started in the folder runs in it, under its "
        "user's account. TARGET is the folder's path in the pool, by default the same path, and :ro makes it "
        "read-only. This option replaces the list of shared folders.",
    ),
    option(
        "--cpus",
        "N",
        options.cpus,
        "The most CPUs that each worker may use.  [default: each worker offers all of the machine's CPUs]",
    ),
    option(
        "--memory",
        "SIZE",
        options.memory,
        "The most memory that each worker may use, such as 4G.  [default: the workers divide the machine's memory "
        "evenly]",
    ),
    repeatable(
        "--env",
        "NAME[=VALUE]",
        options.variable,
        "Set an environment variable in every container. Jobs and shells get it too, unless it is one of condorbox's "
        "settings. NAME alone takes the value from your shell.",
    ),
    repeatable(
        "--config",
        "FILE",
        options.config,
        "An HTCondor config file for every container, in UTF-8 and up to 256 KiB. The file is copied, so name it "
        "again after you edit it.",
    ),
    click.option(
        "--gpus/--no-gpus",
        default=None,
        help="Give the worker this machine's GPUs. This needs a pool of one worker, and NVIDIA's container toolkit.  "
        "[default: off]",
    ),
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
