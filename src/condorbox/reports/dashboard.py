"""A pool's state, for a person to read at a glance."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import click
from rich.console import Group, RenderableType
from rich.live import Live
from rich.text import Text

from condorbox import console
from condorbox.engine import Machine
from condorbox.jobs import views
from condorbox.pool.pool import name_flag
from condorbox.reports.status import RESOURCES, Status
from condorbox.rules.limits import UserLimit
from condorbox.rules.messages import plain

BAR = 8
NODE_COLOURS = {"running": "green", "listed": "green", "draining": "yellow"}
COLOURS = {"running": "green", "idle": "yellow", "held": "red"}


def _text(words: object, style: str = "") -> Text:
    """A hold reason is a user's text, and must not drive another's terminal."""
    return Text(plain(str(words)), style)


def _gib(mebibytes: int) -> str:
    return f"{mebibytes / 1024:.1f}"


def _usage(resource: str, amount: Mapping[str, int], *, bars: bool) -> Text:
    used, total = amount["used"], amount["total"]
    if not total:
        return Text("-", "dim")
    figures = f"{_gib(used)}/{_gib(total)} GiB" if resource == "memory" else f"{used}/{total}"
    full = -(-BAR * used // total)
    return Text.assemble(("━" * full, "cyan"), ("─" * (BAR - full), "dim"), " ", figures) if bars else Text(figures)


def _nodes(status: Status, *, bars: bool) -> RenderableType:
    """With bars it has to fit 80 columns. Without, it has the full names that a script would look for."""
    table = console.grid(*(("NODE", "STATE") if bars else ("CONTAINER", "STATE", "SLOT")), "CPUS", "MEMORY", "GPUS")
    outside = sorted({slot["worker"] for slot in status["slots"]} - {node["host"] for node in status["nodes"]})
    for node in (*status["nodes"], *({"name": "-", "host": host, "state": "listed"} for host in outside)):
        state = _text(node["state"], NODE_COLOURS.get(node["state"], "red"))
        first = [_text(node["host" if bars else "name"]), state]
        own = [slot for slot in status["slots"] if slot["worker"] == node["host"]]
        for slot in own:
            usage = (_usage(name, slot[name], bars=bars) for name in RESOURCES)
            table.add_row(*first, *[_text(slot["name"])] * (not bars), *usage)
        if not own:
            table.add_row(*first)
    return table


def _jobs(status: Status) -> RenderableType:
    if status["jobs"] is None:
        return Text("Cannot tell what jobs there are, since the queue does not answer", "yellow")
    if not (users := sorted({*status["users"], *status["failed"]})):
        return Text("No jobs")
    table = console.grid("USER", "RUNNING", "WAITING", "HELD", "FAILED IN 24 H")
    for user in users:
        counts = {**status["users"].get(user, {}), "failed": status["failed"].get(user)}
        colours = COLOURS | {"failed": "red"}
        table.add_row(
            _text(user), *(_text(counts.get(s) or 0, colours[s] if counts.get(s) else "dim") for s in colours)
        )
    return (
        Group(table, _text(f"To see what failed: condorbox jobs --failed --all-users{name_flag(status['name'])}"))
        if status["failed"]
        else table
    )


def _about_workers(status: Status) -> Iterator[str]:
    options, draining = status["options"], [node["host"] for node in status["nodes"] if node["state"] == "draining"]
    if options["image"] or draining:
        yield "These workers share one machine, so what one worker's jobs use is not free for the others."
    if draining:
        yield "A draining worker has been replaced. It takes no new job, and stops when its last job has ended."
    for image in status["rebuilt"]:
        command = f"condorbox {'join DIR' if options['joined'] else 'up'}{name_flag(status['name'])}"
        yield f"There is a newer {image} than its workers have. For new jobs to get it: {command}"


def _parts(status: Status, *, bars: bool) -> Iterator[RenderableType]:
    options = status["options"]
    yield _text(f"Pool {status['name']} on {options['base'] or 'the default base'}", "bold")
    yield from (_text(f"Shares {share}") for share in options["share"])
    if options["listen"]:
        yield _text(f"Listens at {options['listen']}")
    if status["web"]:
        yield _text(f"Serves its web interface at {status['web']}")
    if options["image"]:
        yield _text(f"Also has workers on {', '.join(options['image'])}")
    if options["max_time"]:
        yield _text(f"A job may run for {views.duration(options['max_time'])}")
    yield from (_text(f"Limits for {user}: {UserLimit(**limit)}") for user, limit in options["limit"].items())
    yield from ("", _nodes(status, bars=bars), *map(_text, _about_workers(status)), "")
    yield _text(f"Jobs are in the queue at {options['joined']}") if options["joined"] else _jobs(status)
    if status["problems"]:
        yield ""
        yield from (_text(problem, "yellow") for problem in status["problems"])


def picture(status: Status, *, bars: bool) -> RenderableType:
    return Group(*_parts(status, bars=bars))


def show(status: Status, *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(status))
    else:
        console.show(picture(status, bars=console.screen().is_terminal))


def watch(states: Iterable[Status], *, as_json: bool) -> None:
    """A terminal is redrawn in place. Anything else gets one state after the other."""
    if (screen := console.screen()).is_terminal and not as_json:
        with Live(console=screen, auto_refresh=False) as live:
            for status in states:
                live.update(picture(status, bars=True), refresh=True)
    else:
        for status in states:
            show(status, as_json=as_json)
            click.echo(nl=not as_json)


def totals(slots: Sequence[Mapping[str, Any]], machine: Machine) -> str:
    cpus, memory = (sum(slot[name]["total"] for slot in slots) for name in ("cpus", "memory"))
    risk = "Jobs could overload it. " if cpus > machine.cpus or memory > machine.memory else ""
    largest = max((slot["memory"]["total"] for slot in slots), default=0)
    most = f", and one job can have at most {_gib(largest)} GiB" if largest < memory else ""
    return (
        f"The workers offer {cpus} CPUs and {_gib(memory)} GiB{most}. This machine has {machine.cpus} CPUs and "
        f"{_gib(machine.memory)} GiB.\n{risk}--cpus and --memory limit each worker, and --workers sets their number."
    )
