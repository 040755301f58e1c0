"""`user`, `share` and `image`, which change one thing about a pool and leave the rest."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import click

from condorbox import console
from condorbox.cli import changing, flags
from condorbox.engine import Engine
from condorbox.images import names
from condorbox.pool import caller, options, up
from condorbox.pool.options import Options, Share
from condorbox.pool.pool import Pool, name_flag
from condorbox.pool.rollout import Manner
from condorbox.rules import images, limits, parsing
from condorbox.rules.limits import UserLimit
from condorbox.rules.messages import Problem, plain

Changes = Mapping[str, Any]


def _change(group: click.Group, name: str, done: str, *parameters: Callable[[Any], Any]) -> Callable[[Any], None]:
    """Make a command of a function that takes a pool's options and these parameters, and returns the changes."""

    def register(edit: Callable[..., Changes]) -> None:
        def command(name: str | None, manner: Manner, debian_from: str, **given: Any) -> None:
            pool = Pool(Engine(), name)
            up.change(pool, lambda before: edit(before, **given), manner, debian_from=debian_from)
            if not manner.dry_run:
                changing.show_draining(pool)
                click.echo(plain(done.format(flag=name_flag(pool.name), **given)))

        whole = changing.with_a_manner(command)
        for decorate in reversed((*parameters, flags.name, flags.hidden_debian)):
            whole = decorate(whole)
        group.command(name, help=edit.__doc__)(whole)

    return register


@click.group()
def user() -> None:
    """Add, remove, list or limit the pool's users."""


def _accounts(before: Options) -> dict[str, str]:
    return dict(zip(before.user_names(), before.user or ["user1"], strict=True))


def _known(before: Options, who: str) -> str:
    if who not in before.user_names():
        raise Problem(f"the pool has no user {who!r}. Its users are: {', '.join(before.user_names())}")
    return who


@_change(user, "add", "{who} can run jobs.", click.argument("who", metavar="NAME[:UID[:GID...]]"))
def _add_user(before: Options, who: str) -> Changes:
    """Give someone an account, or change an account's ids.

    UID is the numeric user id. The first GID is the group of the user's new files, and any others are their other
    groups. In a pool that shares a folder, a NAME that has an account on this machine gets that account's ids. No
    container is replaced.

    \b
    Examples:
      condorbox user add bob
      condorbox user add carol:1005:100
    """
    new, accounts = parsing.named("NAME", who.strip(), parsing.user), _accounts(before)
    if new.ids or new.name not in accounts:
        accounts[new.name] = who.strip()
    return {"user": tuple(accounts.values())}


@_change(user, "remove", "{who} has no account now. Their home is kept.", click.argument("who", metavar="NAME"))
def _remove_user(before: Options, who: str) -> Changes:
    """Remove a user's account, and keep their home.

    The user must have no job in the queue.
    """
    if before.user_names() == [_known(before, who)]:
        raise Problem(f"{who} is the pool's only user. Add another first")
    return {"user": tuple(account for name, account in _accounts(before).items() if name != who)}


@_change(
    user,
    "limit",
    "The change applies to the jobs that {who} starts from now on.",
    click.argument("who", metavar="NAME"),
    click.option("--cpus", metavar="N", help="The most CPUs that the user's jobs may have at once."),
    click.option("--gpus", metavar="N", help="The most GPUs that the user's jobs may have at once."),
    click.option(
        "--weight",
        metavar="W",
        help="The user's share of the pool while others are waiting too, from 0.01 to 100. A user with 2 gets twice as "
        "much as a user with 1, which is the usual weight.",
    ),
)
def _limit_user(before: Options, who: str, **given: str | None) -> Changes:
    """Limit what a user's jobs use at once, or set their share.

    The word none removes a limit. A new limit stops no running job: the user starts no more jobs until they are under
    it. `run` and `submit` refuse a job that is larger than the limit.

    \b
    Example:
      condorbox user limit alice --cpus 16 --gpus none
    """
    if not (named := {key: text.strip() for key, text in given.items() if text is not None}):
        raise Problem("name a limit: --cpus, --gpus or --weight. To see them all: condorbox user list")
    limit = before.limit.get(_known(before, who), UserLimit())
    for key, text in named.items():
        lifts = text.lower() == "none"
        limit = replace(
            limit, **{key: getattr(UserLimit, key) if lifts else parsing.named(f"--{key}", text, limits.PARSERS[key])}
        )
    return {"limit": {name: each for name, each in {**before.limit, who: limit}.items() if each != UserLimit()}}


@user.command("list")
@flags.name
def _list_users(name: str | None) -> None:
    """Show each user's ids and limits.

    The word automatic means that the pool chooses the user's ids.
    """
    chosen, table = Pool(Engine(), name).existing_options(), console.grid("USER", "UID:GID", "CPUS", "GPUS", "WEIGHT")
    for account in map(parsing.user, _accounts(caller.with_groups(chosen)).values()):
        limit = chosen.limit.get(account.name, UserLimit())
        caps = ("-" if most is None else str(most) for most in (limit.cpus, limit.gpus))
        table.add_row(account.name, str(account).partition(":")[2] or "automatic", *caps, f"{limit.weight:g}")
    console.show(table)


@click.group()
def share() -> None:
    """Add or remove a shared folder."""


@_change(share, "add", "The pool now shares {folder}.", click.argument("folder", metavar="DIR[:TARGET][:ro]"))
def _add_share(before: Options, folder: str) -> Changes:
    """Share one more folder, or change whether it is read-only.

    DIR is a folder on this machine. TARGET is its path in the pool, by default the same path, and :ro makes it
    read-only. The submit node and the workers are replaced, and running jobs finish on the old workers.

    \b
    Example:
      condorbox share add /data/genomes:ro
    """
    new = options.share(folder)
    shares = {(each.source, each.target): each for each in (*before.share, new)}
    return {"share": tuple(shares.values())}


def _shares_named(before: Options, folder: str) -> list[Share]:
    """By its path on this machine or, failing that, in the pool."""
    paths = {os.path.abspath(path := os.path.expanduser(folder)), os.path.realpath(path)}
    named = [each for each in before.share if paths & {each.source, each.given}]
    if not (named := named or [each for each in before.share if folder in (each.target, str(each))]):
        raise Problem(f"the pool does not share {folder}. It shares: {', '.join(map(str, before.share)) or 'nothing'}")
    return named


@_change(
    share,
    "remove",
    "Sharing has ended. The files stay where they are.",
    click.argument("folders", metavar="DIR...", nargs=-1, required=True),
)
def _remove_share(before: Options, folders: Sequence[str]) -> Changes:
    """Stop sharing folders. Their files stay.

    No job in the queue may need the folders. The submit node and the workers are replaced, and running jobs finish on
    the old workers.
    """
    named = [each for folder in folders for each in _shares_named(before, folder)]
    return {"share": tuple(each for each in before.share if each not in named)}


@click.group()
def image() -> None:
    """Add or remove an image that jobs can run in."""


@_change(
    image, "add", "To use it: condorbox run{flag} --image {base} -- COMMAND", click.argument("base", metavar="IMAGE")
)
def _add_image(before: Options, base: str) -> Changes:
    """Start workers on one more image.

    A job then asks for the image with `run --image IMAGE`. The workers of all images share the machine's CPUs, memory
    and GPUs.
    """
    base = names.image("IMAGE", base.strip().removeprefix("docker://"))
    return {"image": (*before.image, *[base] * all(not images.are_the_same(base, each) for each in before.image))}


@_change(image, "remove", "Jobs can no longer name {base}.", click.argument("base", metavar="IMAGE"))
def _remove_image(before: Options, base: str) -> Changes:
    """Remove the workers of an added image.

    Running jobs finish first. No waiting job may ask for the image.
    """
    left = tuple(each for each in before.image if not images.are_the_same(base.strip(), each))
    if before.base and images.are_the_same(base.strip(), before.base):
        raise Problem(f"{base} is the pool's base. To change that: condorbox up --base IMAGE")
    if left == before.image:
        raise Problem(f"{base} was not added to the pool. The added images are: {', '.join(before.image) or 'none'}")
    return {"image": left}
