"""Read what is typed for a job: sizes, times, ids and lists. The parsers are like those of rules/parsing.py."""

import os
import re
import time
from datetime import datetime
from typing import IO

from condorbox.rules import images, parsing
from condorbox.rules.messages import Problem

MOST_TASKS, LONGEST_ITEM, LARGEST_LIST = 100_000, 4096, 32 * 1024**2
VARIABLE = "[A-Za-z_][A-Za-z0-9_.]*"
YEAR = 365 * 86400
UNITS = {"s(ec(ond)?s?)?": 1, "m(in(ute)?s?)?": 60, "h((ou)?rs?)?": 3600, "d(ays?)?": 86400, "w(eeks?)?": 604800}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}) *([a-z]*) *"


def memory(text: str) -> int:
    if re.fullmatch(r"[0-9.]+", text):
        raise ValueError(f"has no unit. Write {text}M or {text}G")
    try:
        return parsing.mebibytes(1)(text)
    except ValueError:
        raise ValueError("is not a size from 1M to 64T. Write it like 500M or 8G") from None


def _seconds(text: str) -> float | None:
    if clock := re.fullmatch(r"(?:([0-9]{1,4})-)?([0-9]{1,5}):([0-5][0-9]):([0-5][0-9])", text):
        return sum(int(part) * unit for part, unit in zip(clock.groups("0"), (86400, 3600, 60, 1), strict=True))
    if two := re.fullmatch(r"([0-9]+):([0-9]+)", text):
        raise ValueError(f"could be hours or minutes. Write {two[1]}h{two[2]}m or {two[1]}m{two[2]}s")
    if re.fullmatch(r"[0-9.]+", text):
        raise ValueError(f"has no unit. Write {text}s, {text}m, {text}h or {text}d")
    if re.sub(_AMOUNT, "", text):
        return None
    parts = re.findall(_AMOUNT, text)
    known = [float(number) * size for number, unit in parts for name, size in UNITS.items() if re.fullmatch(name, unit)]
    return sum(known) if len(known) == len(parts) else None


def duration(text: str) -> int:
    if not 1 <= (seconds := _seconds(text.lower()) or 0) <= YEAR:
        raise ValueError("is not a time from a second to a year. Write it like 90m, 1h30m or 1:30:00")
    return round(seconds)


def since(text: str) -> float:
    """In seconds since 1970."""
    try:
        if re.match(r"[0-9]{4}-[0-9]{2}-", text):
            return datetime.fromisoformat(text).timestamp()
    except ValueError:
        pass
    else:
        if seconds := _seconds(text.lower()):
            return time.time() - seconds
    raise ValueError("is not a time or a date. Write it like 12h, 7d or 2025-01-31")


def job(text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", text):
        raise ValueError("is not a job's id. Write it like 12, or 12.3 for one task")
    return ".".join(str(int(number)) for number in text.split("."))


def image(text: str) -> str:
    if not images.parse(text):
        raise ValueError("is not an image's name. Write it like ubuntu:24.04")
    return text.removeprefix("docker://")


def job_name(text: str) -> str:
    if not 0 < len(text) <= 100:
        raise ValueError("is not a name of 1 to 100 characters")
    return text


def folder(text: str) -> str:
    """A relative path could be meant from the current folder or from the home."""
    if not (f"{text}/".startswith(("/", "~/", "~\\")) and text) and not os.path.isabs(text):
        raise ValueError("is not a full path. Name a shared folder like /data/study, or one in your home like ~/study")
    return text


def variable(text: str) -> tuple[str, str]:
    """A name alone takes the caller's value, which keeps a secret off the command line."""
    name, equals, value = text.partition("=")
    if not re.fullmatch(VARIABLE, name := name.strip()):
        raise Problem("--env needs a name and a value. Write it like OMP_NUM_THREADS=4")
    if not equals and name not in os.environ:
        raise Problem(f"--env {name} has no value, and no such variable is set here. Export it, or write {name}=VALUE")
    return name, value if equals else os.environ[name]


def array(text: str) -> list[str]:
    """Such as 1-40, 1,3,7-9 or 0-100:5. A first number like 001 sets the width."""
    if "%" in text:
        raise ValueError("has a %, but the pool decides how many run at once. Leave that part out")
    items: list[str] = []
    for part in text.replace(" ", "").split(","):
        found = re.fullmatch(r"([0-9]{1,18})(?:(?:-|\.\.)([0-9]{1,18})(?::([1-9][0-9]{0,17}))?)?", part)
        if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))):
            raise ValueError("is not a rising range of numbers. Write it like 1-40, 1,3,7-9 or 0-100:5")
        if len(items) + len(numbers) > MOST_TASKS:
            raise ValueError(f"is more than {MOST_TASKS:,} tasks. Split it, or give each task more to do")
        items += (str(number).zfill(len(found[1])) for number in numbers)
    if text.isdigit():
        raise ValueError(f"could be one task or a count. Write 1-{text} or {text}-{text}")
    return items


def listed(file: IO[bytes], name: str) -> list[str]:
    """The lines of a list, less the blank ones."""
    if len(content := file.read(LARGEST_LIST + 1)) > LARGEST_LIST:
        raise Problem(f"{name} is larger than {LARGEST_LIST // 1024**2} MiB, or {MOST_TASKS:,} lines. Split it")
    text = content.decode(errors="surrogateescape")
    if "\0" in text:
        raise Problem(f"{name} is UTF-16, or is not text. Save it as UTF-8, with an item on each line")
    items: list[str] = []
    for line in re.finditer(r"[^\r\n\ufeff][^\r\n]*", text):
        if re.search("[\udc80-\udcff]", item := line[0]):
            number = text.count("\n", 0, line.start()) + 1
            raise Problem(f"{name} is not UTF-8 in line {number}. Save it as UTF-8")
        if len(item) > LONGEST_ITEM:
            raise Problem(f"{name} has a line of more than {LONGEST_ITEM} characters. Put one item on each line")
        items += [item] if item.strip() else []
        if len(items) > MOST_TASKS:
            raise Problem(f"{name} has more than {MOST_TASKS:,} items. Split it, or give each task more to do")
    if not items:
        raise Problem(f"{name} has no items. Put one on each line")
    return items
