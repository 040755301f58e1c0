"""What the plots and bars show. static/plots.js draws a Plot."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from condorbox.jobs import views
from entrypoint.web.schema.jobs import Use
from entrypoint.web.schema.pool import Usage

COLOURS = 8  # the classes c0 to c7 of style.css
HOURS = {"cpu": "CPU hours", "memory": "Memory GiB-hours", "gpu": "GPU hours"}


class Series(Struct):
    label: str
    colour: str
    values: Sequence[float | None]


class Plot(Struct):
    """Stacked bars of what was used, and a line for what was requested."""

    title: str
    summary: str  # for those who cannot see it
    places: Sequence[float]  # tasks' numbers, or the times at which steps begin
    used: list[Series]
    requested: Sequence[float | None]
    step: int | None = None

    def json(self) -> str:
        return msgspec.json.encode(self).decode()


def colours(users: Iterable[str]) -> dict[str, str]:
    """A colour follows from the name, so a user mostly has the same on each page. The first eight all differ."""
    chosen: dict[str, str] = {}
    for user in dict.fromkeys(users):
        choices = [f"c{(zlib.crc32(user.encode()) + shift) % COLOURS}" for shift in range(COLOURS)]
        chosen[user] = next((each for each in choices if each not in chosen.values()), choices[0])
    return chosen


def of_a_job(use: Sequence[Use]) -> Iterator[Plot]:
    tasks = [each.task for each in use]
    if peak := max((each.peak_memory or 0 for each in use), default=0):
        asked = max(each.memory or 0 for each in use)
        unit, size = ("GiB", 1024) if max(peak, asked) >= 2048 else ("MiB", 1)
        summary = f"At most {views.size(peak)} used" + f", of {views.size(asked)} requested" * bool(asked)
        peaks = Series("Used", "accent", [each.peak_memory and each.peak_memory / size for each in use])
        yield Plot(
            f"Peak memory, {unit}", summary, tasks, [peaks], [each.memory and each.memory / size for each in use]
        )
    if measured := [each.busy_cpus for each in use if each.busy_cpus is not None]:
        cpus = [each.cpus for each in use]
        summary = f"At most {max(measured):.1f} kept busy, of {max(cpus)} requested"
        yield Plot("Busy CPUs", summary, tasks, [Series("Used", "accent", [each.busy_cpus for each in use])], cpus)


def of_usage(usage: Usage, colour: dict[str, str]) -> Iterator[Plot]:
    steps = list(zip(*(user.steps for user in usage.users), strict=True))
    times = [usage.start + usage.step * position for position in range(len(steps))]
    for name, title in HOURS.items():
        requested = [sum(getattr(hours, f"{name}_requested") for hours in step) for step in steps]
        used = {user.user: [getattr(hours, f"{name}_used") for hours in user.steps] for user in usage.users}
        if (total := sum(map(sum, used.values()))) or any(requested):
            series = [Series(user, colour[user], values) for user, values in used.items() if any(values)]
            summary = f"{total:,.2f} used, of {sum(requested):,.2f} requested"
            yield Plot(title, summary, times, series, requested, usage.step)
