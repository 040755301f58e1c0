"""The commands that let a user in to the pages and the API."""

import sys

import click

from condorbox import browser
from condorbox.cli import flags, jobs
from condorbox.engine import Engine
from condorbox.jobs import values
from condorbox.pool import web
from condorbox.pool.pool import Pool, name_flag
from condorbox.rules import parsing


@click.command("web")
@flags.name
@flags.user
def open_pages(name: str | None, user: str | None) -> None:
    """Open the pool's web interface in your browser, signed in.

    The pool needs `up --web`. The command also prints the link, which works once, within 10 minutes. Over SSH, under
    sudo or into a pipe, it only prints the link.
    """
    browser.show(jobs.connect(name, user).link("/"))


@click.command()
@click.argument("user")
@flags.name
@flags.lifetime
def token(user: str, name: str | None, lifetime: str) -> None:
    """Print a token that lets a user in from another machine.

    USER gives the token to `condorbox login`, to the web interface or to the API. The pool needs `up --web`. The token
    works until it expires, or until `condorbox revoke USER`.
    """
    seconds, pool = parsing.named("--lifetime", lifetime.strip(), values.duration), Pool(Engine(), name)
    where, user = web.required_url(pool), flags.user_of(pool, user.strip())
    click.echo(web.token(pool, user, seconds))
    if sys.stdout.isatty():
        end = f"condorbox revoke {user}{name_flag(pool.name)}"
        click.echo(f"Whoever has this token can act as {user} for {lifetime}, or until: {end}", err=True)
        click.echo(f"Pass it on in private, with the command that asks for it: condorbox login {where}", err=True)
        if caveat := web.reach(pool, pool.options()):
            click.echo(caveat, err=True)
