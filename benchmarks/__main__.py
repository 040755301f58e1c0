from functools import partial

import click

from benchmarks import (
    backups,
    cluster,
    commands,
    delivery,
    faults,
    first_build,
    footprint,
    latency,
    long_queue,
    mini,
    page,
    plot,
    scale,
    sharing,
    turns,
    web,
)
from docs.generate.markdown import table

BESIDE_STOCK = {"latency": latency.LATENCY, "throughput": latency.THROUGHPUT}
OTHERS = {
    "commands": commands.beside_slurm,
    "sweeps": commands.large_sweeps,
    "turns": turns.measure,
    "sharing": sharing.measure,
    "web": web.measure,
    "scale": scale.measure,
    "queue": long_queue.measure,
    "running": long_queue.running_jobs,
    "footprint": footprint.measure,
    "build": first_build.measure,
    "delivery": delivery.measure,
    "mini": mini.measure,
    "backups": backups.measure,
    "faults": faults.measure,
    "cluster": cluster.measure,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*BESIDE_STOCK, *OTHERS]))
@click.option("--rounds", default=3, show_default=True)
@click.option("--alone", is_flag=True, help="Leave out stock HTCondor, which is slow.")
@click.option("--write", is_flag=True, help="Put the figures and a plot in the manual's page on performance.")
def main(parts: tuple[str, ...], rounds: int, alone: bool, write: bool) -> None:
    """Measure these parts, or all, and print Markdown tables with the targets."""
    if write and alone:
        raise click.UsageError("the page shows stock HTCondor too, so leave out --alone")
    measures = {name: partial(latency.compare, each, alone=alone) for name, each in BESIDE_STOCK.items()} | OTHERS
    for part in parts or measures:
        header, *rows = measures[part](rounds)
        click.echo(table(header, rows) + "\n")
        if write:
            page.put_table(part, header, rows)
    if write:
        page.put_machine(rounds)
        plot.draw()


main()
