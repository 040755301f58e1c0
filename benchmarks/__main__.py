import click

from benchmarks import delivery, faults, footprint, latency, long_queue, mini, scale, sharing

PARTS = ["latency", "throughput", "sharing", "footprint", "delivery", "scale", "queue", "faults", "mini"]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--rounds", default=3, show_default=True)
@click.option("--alone", is_flag=True, help="Time only our pool, for tuning.")
def main(parts: tuple[str, ...], rounds: int, alone: bool) -> None:
    """Measure these parts, or all, and print Markdown tables."""
    for part in parts or PARTS:
        if part == "footprint":
            rows = footprint.measure(rounds)
        elif part == "delivery":
            rows = delivery.measure(rounds)
        elif part == "sharing":
            rows = sharing.measure(rounds)
        elif part == "scale":
            rows = scale.measure()
        elif part == "faults":
            rows = faults.measure(rounds)
        elif part == "mini":
            rows = mini.measure(rounds)
        elif part == "queue":
            rows = long_queue.measure(rounds)
        else:
            rows = latency.compare(latency.LATENCY if part == "latency" else latency.THROUGHPUT, rounds, alone)
        for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
            click.echo(f"| {' | '.join(row)} |")
        click.echo()


main()
