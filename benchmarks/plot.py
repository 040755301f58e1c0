"""The plot on the page on performance: each of its figures that has a peer beside it."""

from matplotlib import pyplot
from matplotlib.axes import Axes

from benchmarks import page
from benchmarks.sides import COLUMNS

# For each panel: the page's tables, and their columns for condorbox and for the peer.
PANELS = [
    (("latency", "throughput"), COLUMNS["sandbox"], COLUMNS["baseline"]),
    (("commands",), "condorbox", "Slurm"),
]
OUR_COLOUR, PEER_COLOUR = "#0072b2", "#e69f00"


def _panel(axes: Axes, rows: list[dict[str, str]], ours: str, peer: str) -> None:
    for column, shift, colour in ((ours, -0.2, OUR_COLOUR), (peer, 0.2, PEER_COLOUR)):
        medians = [row[column].split()[0] for row in rows]
        places = [number + shift for number in range(len(rows))]
        axes.scatter(list(map(float, medians)), places, color=colour, label=column)
        for median, place in zip(medians, places, strict=True):
            axes.annotate(median, (float(median), place), xytext=(6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [row["Seconds"] for row in rows])
    axes.set_yticks([number + 0.5 for number in range(len(rows) - 1)], minor=True)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color="0.9")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)


def draw() -> None:
    tables = [[row for part in parts for row in page.read_table(part) if row[peer]] for parts, _, peer in PANELS]
    figure, panels = pyplot.subplots(
        len(PANELS), sharex=True, height_ratios=list(map(len, tables)), figsize=(9, 5.5), layout="constrained"
    )
    for axes, rows, (_, ours, peer) in zip(panels, tables, PANELS, strict=True):
        _panel(axes, rows, ours, peer)
    panels[-1].set(xscale="log", xlabel="Seconds, on a logarithmic scale. Less is better.", xlim=(0.03, 2000))
    panels[-1].xaxis.set_major_formatter("{x:g}")
    figure.savefig(page.PATH.with_suffix(".png"), dpi=110)
