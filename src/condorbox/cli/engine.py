"""The commands for all that we keep on an engine."""

import json

import click

from condorbox import console
from condorbox.engine import Engine
from condorbox.pool import belongings
from condorbox.reports import inventory


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON, which also lists each volume.")
def show_all(as_json: bool) -> None:
    """List this machine's pools and condorbox's images.

    It shows each pool in Docker or Podman, up or down, with the size of its volumes, and each image or cache with the
    pools that use it.
    """
    found = inventory.read(Engine())
    if as_json:
        click.echo(json.dumps(found))
        return
    for table in inventory.tables(found):
        console.show(table)
        click.echo()
    if not found["pools"]:
        click.echo("This machine has no pool. Start one with: condorbox up")
    if found["images"]:
        click.echo("Images share layers, so their sizes do not add up. To remove the unused: condorbox prune")


@click.command()
@click.option("--dry-run", is_flag=True, help="Only name what would be removed.")
def prune(dry_run: bool) -> None:
    """Remove the images and caches that no pool uses.

    It removes images that condorbox named itself, images that lost their name in a rebuild, and the caches under
    localhost/condorbox-cache, which the next build makes again. It also removes replaced workers that have finished
    their jobs, and helper containers left by commands that were killed.

    It keeps all volumes, your base images, and images that you named with --tag or --repository. To remove a pool, use
    `down --delete`.

    It waits for any `build` or `up` on this machine, but cannot see a build that another machine runs on the same
    Docker or Podman.
    """
    name = None
    for name in belongings.prune(Engine(), dry_run=dry_run):
        click.echo(f"{'Would remove' if dry_run else 'Removed'} {name}")
    if not name:
        click.echo("There is nothing to remove.")
