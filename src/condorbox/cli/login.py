"""The commands that choose a pool on another machine."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from condorbox.remote import asking, saved, trust
from condorbox.remote.connection import Connection
from condorbox.rules.messages import Problem, plain, warn

PROMPT = "Paste your token. It is not shown: "


@contextmanager
def _hidden_lines() -> Iterator[Callable[[], str]]:
    """On Unix, getpass would drop all but the first line of a token that a mail has wrapped."""
    if sys.platform == "win32":
        from getpass import getpass

        yield lambda: getpass("")
    else:
        import termios

        usual, hidden = termios.tcgetattr(0), termios.tcgetattr(0)
        hidden[3] &= ~termios.ECHO
        termios.tcsetattr(0, termios.TCSANOW, hidden)
        try:
            yield lambda: sys.stdin.buffer.readline().decode("latin-1")
        finally:
            termios.tcsetattr(0, termios.TCSAFLUSH, usual)
            click.echo(err=True)


def _token() -> str:
    if not sys.stdin or not sys.stdin.isatty():
        return trust.tidied(sys.stdin.buffer.read(8 * trust.LONGEST_TOKEN).decode("latin-1") if sys.stdin else "")
    with _hidden_lines() as read:
        click.echo(PROMPT, nl=False, err=True)
        token = trust.tidied(read()) or trust.tidied(read())
        while token.startswith("eyJ") and not re.match(trust.WHOLE_TOKEN, token) and (more := trust.tidied(read())):
            token += more
    return token


@click.command(context_settings={"allow_extra_args": True})  # or click would print them
@click.argument("url")
def login(url: str) -> None:
    """Send your jobs to a pool on another machine.

    It asks for a token, or reads it from stdin. The pool's admin makes the token with `condorbox token USER`, and tells
    you the URL. Until `logout`, the job commands go to that pool unless you give --name. This machine needs no Docker.

    \b
    Example:
      condorbox login https://lab.example.org:8443
    """
    if click.get_current_context().args:
        raise Problem(
            "login takes only the URL, and then asks for the token. If you typed one, clear your shell's history"
        )
    chosen = saved.Login(trust.address(url), _token())
    with asking.understood(pool := Connection(chosen)):
        user = pool.call("GET me")["user"]
    chosen.save()
    click.echo(plain(f"You are {user} in the pool at {chosen.url}. Your jobs go there until: condorbox logout"))
    if name := os.environ.get("CONDORBOX_POOL"):
        warn(f"as long as CONDORBOX_POOL is set, your jobs go to this machine's pool {name}. Unset it")


@click.command()
def logout() -> None:
    """Forget the token that `login` has stored.

    The token stays valid until it expires, or until the pool's admin runs `condorbox revoke USER`.
    """
    click.echo(
        "This machine has forgotten the token. It stays valid until it expires, or the pool's admin revokes it"
        if saved.log_out()
        else "You are not logged in"
    )
