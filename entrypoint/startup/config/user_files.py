"""Stop at the line of the user's config that HTCondor would misread. Its own parser says what each line sets."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from condorbox.rules import parsing
from condorbox.rules.messages import Problem, warn
from entrypoint.condor import tools
from entrypoint.profiles import official, prp
from entrypoint.startup.config import knobs, typography
from entrypoint.startup.config.knobs import Knob
from entrypoint.system import files, paths

COPIES = paths.RUN / "config.d"  # of the files in official.CONFIG
# As in the runtime's etc/condor_config.
FOLDERS = (COPIES, prp.CONFIG, Path("/etc/condor/config.d"))
LOCAL_FILE = Path("/etc/condor/condor_config.local")
VARIABLES = "<Environment>"
MIS_SAVED = {
    "\0": "has a null byte, as UTF-16 does. Save the file as UTF-8",
    "^\ufeff": "starts with a byte-order mark. Save the file as UTF-8 without one",
    r"\r\s*\S": "ends in CR alone, which HTCondor takes for no line end. Save the file with LF",
}


def check(roles: Collection[str], variables: Mapping[str, str]) -> None:
    has_files = os.path.exists(LOCAL_FILE) or any(map(files.files_in, FOLDERS))
    if not has_files and not any(name.upper().startswith("_CONDOR_") for name in variables):
        return
    reply = tools.run("condor_config_val", "-config", "-dump", "-info", "-expanded", environment=variables)
    if not reply.ok:
        _explain(reply.errors)
        return
    for source in map(str.strip, reply.output.partition("# Configuration from")[0].splitlines()):
        if _is_the_users(source):
            check_saving(source)
    found = list(parse(reply.output))
    lists = (knob.value for knob in found if knob.matches(knobs.ADVERTISING))
    advertised = set(parsing.items(",".join(lists).upper()))
    for knob in sorted(found, key=lambda knob: (knob.origin, knob.line)):
        if knob.origin == VARIABLES or _is_the_users(knob.origin):
            _judge(knob, knobs.kind(knob, roles, advertised))


def _is_the_users(source: str) -> bool:
    ours = source.startswith((f"{paths.RUNTIME}/", f"{paths.RUN}/")) and not source.startswith(f"{COPIES}/")
    return not ours and os.path.isfile(source)


def _lines(file: str) -> list[str]:
    """As HTCondor divides them."""
    return Path(file).read_bytes().decode(errors="replace").split("\n")


def as_the_user_knows(text: str) -> str:
    """With the paths of the originals for those of our copies."""
    return text.replace(str(COPIES), str(official.CONFIG))


def check_saving(file: str) -> None:
    for number, line in enumerate(_lines(file), 1):
        if cause := next((cause for sign, cause in MIS_SAVED.items() if re.search(sign, line)), None):
            raise Problem(f"{as_the_user_knows(file)}, line {number} {cause}")


def _numbers(file: str, reported: int) -> list[int]:
    """The lines that HTCondor may mean: it does not count a last line that has no line end."""
    lines = _lines(file)
    last_too = reported == len(lines) - 1 and lines[-1].strip()
    return [number for number in (reported, *([reported + 1] if last_too else [])) if number] or [1]


def _explain(errors: str) -> None:
    """If an invisible or look-alike character caused the error, say so. values.py reports any other error."""
    place = r'"(?P<file>[^"]+)", Line (?P<line>\d+)', r"Line (?P<line>\d+) while reading config source (?P<file>.+)"
    found = next(filter(None, (re.search(pattern, errors) for pattern in place)), None)
    if found and _is_the_users(file := found["file"]):
        check_saving(file)
        lines, numbers = _lines(file), _numbers(file, int(found["line"]))
        for number in numbers:
            if cause := typography.odd_character("".join(lines[number - 1 : number])):
                raise Problem(f"{as_the_user_knows(file)}, line {number} {cause}")
        if numbers != [int(found["line"])]:
            where = f"{as_the_user_knows(file)}, line {' or '.join(map(str, numbers))}"
            raise Problem(f"HTCondor cannot read {where}. Write NAME = VALUE, and end the file with a line end")


def parse(dump: str) -> Iterator[Knob]:
    """Each entry is a knob, and then its notes. The lines of a block are indented."""
    for entry in re.split(r"^(?=\S+ @?=)", dump, flags=re.MULTILINE)[1:]:
        setting, _, notes = entry.partition("\n # ")
        name, block, value = re.split(" (@=end|=)", setting, maxsplit=1)
        note = dict(re.findall(r"^(?: # )?(\w[\w ]*?) ?: (.*)", notes, re.MULTILINE))
        origin, _, line = note.get("at", "").partition(", line ")
        type_, *limits = re.split(" from | to ", note.get("expected values", ""))
        yield Knob(
            name=name,
            value=(value.removesuffix("@end") if block == "@=end" else value).strip(" \t\n"),
            origin=origin,
            line=int(line.partition(",")[0] or 0),
            listed=bool(note.keys() - {"at", "raw"}),
            type=type_,
            limits=(float(limits[0]), float(limits[1])) if limits else None,
        )


def _judge(knob: Knob, kind: str | None) -> None:
    if not (cause := knobs.fault(knob, kind)):
        return
    if knob.origin == VARIABLES:
        place = "the variable _CONDOR_"
    else:
        numbers, lines = _numbers(knob.origin, knob.line), _lines(knob.origin)
        sets_it = re.match(rf"\s*{re.escape(knob.name)}\b", lines[-1], re.IGNORECASE)
        place = f"{as_the_user_knows(knob.origin)}, line {numbers[-1 if sets_it else 0]}: "
    if kind is None:
        warn(f"{place}{knob.name} {cause}")  # the user's own macro may be meant so, or never used
    else:
        shown = " ".join(knob.value.split())
        raise Problem(f"{place}{knob.name} = {shown[:100]}{'...' * (len(shown) > 100)} {cause}")
