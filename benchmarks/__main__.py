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
    scale,
    sharing,
    turns,
    web,
)

IN_ROUNDS = {
    "commands": commands,
    "turns": turns,
    "web": web,
    "sharing": sharing,
    "footprint": footprint,
    "delivery": delivery,
    "build": first_build,
    "mini": mini,
    "queue": long_queue,
    "faults": faults,
    "cluster": cluster,
    "backups": backups,
}
PARTS = ["latency", "throughput", *IN_ROUNDS, "scale"]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", default=3, show_default=True)
@click.option("--alone", is_flag=True, help="Time only our pool, for tuning.")
def main(parts: tuple[str, ...], rounds: int, alone: bool) -> None:
    """Measure these parts, or all, and print Markdown tables."""
    for part in parts or PARTS:
        if part in IN_ROUNDS:
            rows = IN_ROUNDS[part].measure(rounds)
        elif part == "scale":
            rows = scale.measure()
        else:
            rows = latency.compare(latency.LATENCY if part == "latency" else latency.THROUGHPUT, rounds, alone)
        for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
            click.echo(f"| {' | '.join(row)} |")
        click.echo()


main()
