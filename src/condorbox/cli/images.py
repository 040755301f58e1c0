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
    help="Repeatable. Build only the image for this role.  [default: all five]",
)
@click.option(
    "--platform",
    type=click.Choice(build.PLATFORMS, case_sensitive=False),
    help="The architecture to build for. Either can be built on either kind of machine, with no emulation.  "
    "[default: the base image's]",
)
@flags.runtime
@option(
    "--repository",
    "PREFIX",
    names.repository,
    "Name the images PREFIX/ROLE:TAG.",
    default=names.DEFAULT_REPOSITORY,
    show_default=True,
)
@option(
    "--tag",
    "TAG",
    names.tag,
    "The tag of the images.  [default: made from condorbox's version, HTCondor's version and the base image]",
)
@flags.debian
@click.option(
    "--refresh",
    is_flag=True,
    help="Use today's Debian packages, for their security fixes, instead of the snapshot that this release was "
    "tested with. Later builds on the same Docker or Podman keep them.",
)
@click.option(
    "--any-htcondor",
    is_flag=True,
    help="Use the HTCondor version that Debian has, even if condorbox was not tested with it.",
)
@click.option(
    "--push",
    is_flag=True,
    help="Push the images to --repository with the credentials of `docker login` or `podman login`, and print "
    "their digests.",
)
@click.option("--dry-run", is_flag=True, help="Only print the Dockerfiles. This needs neither Docker nor Podman.")
@flags.version
def build_images(roles: tuple[str, ...], push: bool, dry_run: bool, **given: Any) -> None:
    """Build the images for Kubernetes, Compose or tests.

    You do not need this command before `up`, which builds what it needs.

    \b
    The roles are:
      head        Matches jobs to workers. It runs no jobs, so it needs no large base image.
      submit      Keeps the job queue and the users' homes.
      worker-gpu  Runs jobs, with or without GPUs.
      mini        A whole pool in one container, for tests.
      init        The runtime alone, which copies itself into an unmodified image.
    """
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
