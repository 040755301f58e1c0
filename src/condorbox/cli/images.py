"""`build`."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from condorbox import console
from condorbox.cli import flags
from condorbox.engine import Engine
from condorbox.images import build, names, recipes
from condorbox.jobs.program import option
from condorbox.rules.messages import Problem


@click.command("build")
@flags.base
@click.option(
    "--role",
    "roles",
    multiple=True,
    type=click.Choice(recipes.ROLES, case_sensitive=False),
    help="Repeatable. The head gains nothing from a big base.  [default: all five]",
)
@click.option("--platform", type=click.Choice(build.PLATFORMS, case_sensitive=False), help="[default: the base's]")
@flags.runtime
@option("--repository", "PREFIX", names.repository, default=names.DEFAULT_REPOSITORY, show_default=True)
@option("--tag", "TAG", names.tag, "[default: from the versions and the base]")
@flags.debian
@click.option("--refresh", is_flag=True, help="Take today's packages of Debian, for their security fixes.")
@click.option("--any-htcondor", is_flag=True, help="Take the HTCondor that Debian has, even if it is untested.")
@click.option("--push", is_flag=True, help="Push the images and print their digests.")
@click.option("--dry-run", is_flag=True, help="Print the Dockerfiles. Needs no engine.")
@flags.version
def build_images(roles: tuple[str, ...], push: bool, dry_run: bool, **given: Any) -> None:
    """Build the init, head, submit, worker-gpu and mini images."""
    request = build.Request(roles=tuple(dict.fromkeys(roles)) or recipes.ROLES, **given)
    if dry_run:
        for name, dockerfile in build.dockerfiles(request).items():
            click.echo(f"# ---- {name} ----\n{dockerfile}")
        return
    if push and request.repository == names.DEFAULT_REPOSITORY:
        raise Problem("--push needs a place to push to. Add --repository registry.example.org/team/condorbox")
    engine = Engine()
    images = build.build(engine, request)
    digests = build.push(engine, images) if push else {}
    table = console.grid("ROLE", "IMAGE", "SIZE", "DIGEST" if push else "")
    for role, name in images.items():
        image = engine.image(name)
        table.add_row(role, name, f"{image.size / 1e6:.0f} MB" if image else "", digests.get(role, ""))
    console.show(table)
    reused = {"--base": request.base, "--runtime": request.runtime}
    arguments = [word for flag, value in reused.items() if value for word in (flag, value)]
    click.echo(f"\nTo start a pool on this machine: {_program()} {shlex.join(['up', *arguments])}")


def _program() -> str:
    """How to call us. Someone who typed `python build.py` may not have us on the PATH."""
    beside = Path(sys.executable).with_name("condorbox")
    return str(beside) if Path(sys.argv[0]).name == "build.py" and beside.exists() else "condorbox"
