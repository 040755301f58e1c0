"""How the job commands reach a pool, on this machine or after `login`. condorbox/jobs has the commands themselves."""

import os
from functools import partial
from pathlib import Path

from condorbox.cli.flags import user_of
from condorbox.engine import Engine, explained
from condorbox.jobs.caller import capture, current_folder, for_another, pools_folder
from condorbox.jobs.model import Caller
from condorbox.jobs.session import Session
from condorbox.pool import caller, resuming, web
from condorbox.pool.options import Options
from condorbox.pool.pool import Pool, name_flag
from condorbox.remote import saved
from condorbox.rules.messages import Problem


def _inside(chosen: Options, path: str) -> str | None:
    """A link may lead into a shared folder. A program's own last link is kept, since a virtualenv's Python is one."""
    as_given = (share for share in chosen.share if share.given and Path(path).is_relative_to(share.given))
    if share := max(as_given, key=lambda share: len(share.given), default=None):
        return share.target + path.removeprefix(share.given)
    return chosen.inside(Path(path)) or chosen.inside(Path(os.path.realpath(path)))


def _folder(pool: Pool, chosen: Options, typed: str | None) -> str:
    if typed:
        shared = None if typed.startswith("~") else _inside(chosen, os.path.normpath(typed))
        return shared or pools_folder(os.path.normpath(typed), (share.target for share in chosen.share))
    if not (folder := chosen.inside(here := Path(current_folder()))):
        raise Problem(f"the pool cannot see {here}. To share it: condorbox share add .{name_flag(pool.name)}")
    return folder


def _caller(pool: Pool, is_own_account: bool, program: str, folder: str | None = None) -> Caller:
    folder = _folder(pool, chosen := pool.options(), folder)
    found = capture(folder, program, os.environ, partial(_inside, chosen), {})
    return found if is_own_account else for_another(found)


def _local(name: str | None, user: str | None) -> Session:
    with explained():
        pool = Pool(Engine(), name)
        resuming.await_submit_node(pool)
        pool.nodes()  # it says so if none is up
        account = user_of(pool, user)
        is_own = user is None or user == caller.among(pool.options().user)
    flags = (f" --name {name}" if name else name_flag(pool.name)) + (f" --user {user}" if user else "")
    ask, link = partial(resuming.ask, pool, account), partial(web.link, pool, account)
    return Session(ask, partial(_caller, pool, is_own), flags, link)


def connect(name: str | None, user: str | None) -> Session:
    if name or not (login := saved.login()):
        return _local(name, user)
    if user:
        raise Problem(f"you are logged in to {login.url}, as the token's user. Leave out --user, or add --name POOL")
    from condorbox.remote.asking import Remote

    return Remote(login).session()
