"""The commands that hand out and revoke access to a pool."""

import shlex
from pathlib import Path

import click

from condorbox.cli import flags
from condorbox.cli.flags import user_of
from condorbox.engine import Engine
from condorbox.pool import access, invitation
from condorbox.pool.pool import Pool
from condorbox.rules.messages import PREFIX


@click.command()
@flags.folder
@flags.name
@flags.user
@flags.lifetime
@flags.address
def client(folder: Path, name: str | None, user: str | None, lifetime: str, address: str | None) -> None:
    """Let a user submit from outside with HTCondor's Python package.

    Writes an HTCondor config and the user's token to the folder DIR, for use with `pip install htcondor`. The pool
    needs `up --listen`. To use only condorbox's own job commands from a laptop, see `token` and `login` instead.
    """
    pool = Pool(Engine(), name)
    where, user = access.address(pool, address), user_of(pool, user)
    access.write_client(pool, folder, where, user, lifetime)
    click.echo(f"Whoever has {folder} can act as {user} at {where}, for {lifetime}. To use it:")
    click.echo(
        f"  pip install htcondor\n  export CONDOR_CONFIG={shlex.quote(str(folder.absolute() / 'condor_config'))}"
    )


@click.command()
@click.argument("user")
@flags.name
def revoke(user: str, name: str | None) -> None:
    """End a user's tokens, browser sessions and notebooks.

    The pool refuses every token that USER has been given so far. Their account and their other jobs stay.
    """
    pool = Pool(Engine(), name)
    click.echo(access.tell(pool, pool.submit_node, "revoke", user).removeprefix(PREFIX), nl=False)


@click.command()
@flags.folder
@flags.name
@flags.address
def invite(folder: Path, name: str | None, address: str | None) -> None:
    """Write an invitation, with which another machine adds workers.

    Copy the folder DIR to the other machine, and run `condorbox join DIR` there. The pool needs `up --listen`. An
    invitation holds only a worker's credentials, but whoever has it receives jobs and can read their files.
    """
    pool = Pool(Engine(), name)
    where = access.address(pool, address)
    access.write_invitation(pool, folder, where)
    click.echo(
        f"{folder} holds worker credentials only, for {where}. Whoever has it gets jobs, and can read their files."
    )
    if invitation.is_loopback(where):
        click.echo("No other machine can call that address. Use up --listen 0.0.0.0:PORT, or --address.")
    else:
        click.echo(f"Copy it to the other machine, and there run: condorbox join {shlex.quote(folder.absolute().name)}")


@click.command("secret")
@click.argument("file", type=click.Path(path_type=Path))
def write_secret(file: Path) -> None:
    """Write a strong pool password to a new file.

    Only you can read FILE (mode 0600). An existing file is never overwritten.
    """
    access.write_password(file)
    click.echo(f"Wrote a new pool password to {file}")
