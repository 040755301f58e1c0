"""The flags that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from condorbox import __version__, names
from condorbox import options as option
from condorbox.sources import VERSIONS

DEFAULT_POOL = "condorbox"


def checked(check: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    return lambda _context, _option, value: None if value is None else check(value)


def each(parse: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], Any]:
    """For a repeatable option. None if it is not given."""
    return lambda _context, _option, values: tuple(dict.fromkeys(map(parse, values))) or None


version_option = click.version_option(
    __version__, message=f"condorbox %(version)s, for HTCondor {VERSIONS['htcondor_tested']}"
)
base_option = click.option(
    "--base",
    metavar="IMAGE",
    callback=checked(lambda value: names.image("--base", value)),
    help="Any local or pullable Linux image.  [default: a small Debian]",
)
runtime_option = click.option(
    "--runtime",
    metavar="IMAGE",
    callback=checked(lambda value: names.image("--runtime", value)),
    help="Take the runtime from an init image built earlier.",
)
debian_option = click.option(
    "--debian-from",
    type=click.Choice(["auto", "registry", "mirror"], case_sensitive=False),
    default="auto",
    envvar="CONDORBOX_DEBIAN_FROM",
    help="Pull Debian, or bootstrap it from this host's mirror.  [default: the first that works]",
)
name_option = click.option(
    "--name", metavar="POOL", default=DEFAULT_POOL, show_default=True, callback=checked(names.pool)
)
folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
user_option = click.option("--user", metavar="NAME", help="[default: your own account]")
address_option = click.option(
    "--address", metavar="HOST[:PORT]", help="Where the pool is, as seen from there.  [default: where it listens]"
)
WORKER_OPTIONS = (
    name_option,
    click.option(
        "--share",
        metavar="DIR[:TARGET][:ro]",
        multiple=True,
        callback=each(option.share),
        help="Repeatable. Jobs from this folder run in it, as their owner.",
    ),
    click.option("--cpus", metavar="N", callback=checked(option.cpus), help="Each worker's limit."),
    click.option("--memory", metavar="SIZE", callback=checked(option.memory), help="Each worker's limit, such as 4G."),
    click.option(
        "--env",
        metavar="NAME[=VALUE]",
        multiple=True,
        callback=each(option.variable),
        help="Repeatable. For every node, job and shell. A name alone takes your value.",
    ),
    click.option(
        "--config",
        metavar="FILE",
        multiple=True,
        callback=each(option.config),
        help="Repeatable. HTCondor config, copied to every node.",
    ),
    click.option("--gpus/--no-gpus", default=None, help="Give the worker this machine's GPUs."),
    runtime_option,
    debian_option,
)


def for_workers(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `up` and `join` have in common."""
    for each_option in reversed(WORKER_OPTIONS):
        command = each_option(command)
    return command
