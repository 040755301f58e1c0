"""The commands for all that we keep on an engine."""

import json

import click

from condorbox import console
from condorbox.engine import Engine
from condorbox.pool import belongings
from condorbox.reports import inventory


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print it as one line of JSON.")
def show_all(as_json: bool) -> None:
    """Show the pools on this engine, up or down, and our images and caches."""
    found = inventory.read(Engine())
    if as_json:
        click.echo(json.dumps(found))
        return
    for table in inventory.tables(found):
        console.show(table)
        click.echo()
    if not found["pools"]:
        click.echo("This engine has no pool. Start one with: condorbox up")
    if found["images"]:
        click.echo("Images share layers, so their sizes do not add up. To remove the unused: condorbox prune")


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def prune(dry_run: bool) -> None:
    """Remove our images and caches that no pool uses. No pool's volume is touched."""
    name = None
    for name in belongings.prune(Engine(), dry_run=dry_run):
        click.echo(f"{'Would remove' if dry_run else 'Removed'} {name}")
    if not name:
        click.echo("There is nothing to remove.")
