"""Look at the files that a command names, and at those that they name in turn."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

from condorbox.rules.messages import Problem, say
from entrypoint.wrappers import saved_text

# These take a file that is no submit file, DAG file or list.
OTHER_FILES = re.compile(r"-(dump|dry(-run)?(:.*)?|dagman|out\w*|load_save|batch-name|name|pool|remote)", re.IGNORECASE)
QUEUE = re.compile(
    r"queue\s+(?:\d+\s+)?(.*?)\bfrom\s+(table\s*(?:\(.*?\))?\s*)?(?:\[([-\d:]*)\]\s*)?(.+)", re.IGNORECASE
)
INCLUDE = re.compile(r"include(?:\s+ifexist)?(?:\s*:\s*|\s+)(.+)", re.IGNORECASE)
# A node's own submit file is looked at when DAGMan submits it.
INNER_DAG = re.compile(r"(?:splice|subdag\s+external)\s+\S+\s+(\S+)(?:\s+dir\s+(\S+))?.*", re.IGNORECASE)
ASSIGNMENT = re.compile(r"(\w+)\s*=\s*(.*)")


def _read(path: str) -> bytes:
    """Nothing if it is missing, which HTCondor says itself, or a pipe, which can be read only once."""
    content = b""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            content = file.read()
    if cause := saved_text.unreadable(content):
        raise Problem(f"{path} {cause}")
    return content


def _check_list(path: str, names: str, bounds: str, *, is_parsed: bool) -> None:
    """`bounds` is a slice, such as 1: to skip a header. `is_parsed` says that HTCondor is told the format."""
    content, variables = _read(path), max(1, len(re.findall(r"[^,\s]+", names)))
    is_table = not is_parsed and (path.lower().endswith((".csv", ".tsv")) or (variables > 1 and b"\t" in content))
    start, stop, step, *_ = (int(n) if re.fullmatch(r"-?\d+", n) else None for n in f"{bounds}::".split(":"))
    if cause := next(
        saved_text.misread_items(content, variables, slice(start, stop, step or 1), is_table=is_table), None
    ):
        raise Problem(f"{path}, {cause}")


class Checker:
    def __init__(self) -> None:
        self.macros: dict[str, str] = {}
        self.seen: set[str] = set()

    def _expanded(self, words: str) -> str:
        return re.sub(r"\$\((\w+)\)", lambda name: self.macros.get(name[1].lower(), name[0]), words.strip())

    def file(self, path: str) -> None:
        if (real := os.path.realpath(path)) not in self.seen:
            self.seen.add(real)
            for line in os.fsdecode(_read(path)).split("\n"):
                self.line(line.strip())

    def line(self, line: str) -> None:
        if found := ASSIGNMENT.fullmatch(line):
            self.macros[found[1].lower()] = self._expanded(found[2])
        elif found := INCLUDE.fullmatch(line):
            self.file(self._expanded(found[1]))
        elif found := INNER_DAG.fullmatch(line):
            self.file(os.path.join(found[2] or "", found[1]))
        elif found := QUEUE.fullmatch(line):
            names, table, bounds, path = found.groups("")
            _check_list(self._expanded(path), names, bounds, is_parsed=bool(table))


def main(words: Sequence[str]) -> int:
    checker = Checker()
    try:
        for word in filter(ASSIGNMENT.fullmatch, words):  # condor_submit takes these before it reads the file
            checker.line(word)
        for index, word in enumerate(words):
            if re.fullmatch("-q(ueue)?", word):
                checker.line(" ".join(("queue", *words[index + 1 :])))
                break
            if os.path.isfile(word) and not (index and OTHER_FILES.fullmatch(words[index - 1])):
                checker.file(word)
            else:
                checker.line(word)
    except Problem as problem:
        say(str(problem))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
