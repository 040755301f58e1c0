"""Keep an item text where {} is in the script of `sh -c`, which would otherwise run what the item holds."""

import os
import re
from collections.abc import Iterable

from condorbox.rules.variables import ITEM

SHELLS = ("sh", "bash", "dash", "ash", "zsh", "ksh")
HARMLESS = re.compile(r"[\w@%+=:,./-]+")
TOKENS = re.compile(r"""\{\}|\$\(|(?<![^\s;])#[^\n]*|.""", re.DOTALL)
# By the quotes or brackets that are open.
REFERENCES = {"'": f"'\"${{{ITEM}}}\"'", '"': f"${{{ITEM}}}"}


def _with_references(script: str) -> str:
    open_marks, result, position = [""], [], 0
    while position < len(script):
        inside = open_marks[-1]
        token = found[0] if (found := TOKENS.match(script, position)) else ""
        if token[0] == "#" and inside in ("'", '"'):
            token = "#"
        elif token == "\\" and inside != "'":
            token = script[position : position + 2]
        position += len(token)
        result.append(REFERENCES.get(inside, f'"${{{ITEM}}}"') if token == "{}" else token)
        if token == inside:
            open_marks.pop()
        elif inside != "'" and (token in ('"', "`", "$(") or (token in ("'", "(") and inside != '"')):
            open_marks.append(")" if token.endswith("(") else token)
    return "".join(result)


def protected(command: list[str], items: Iterable[str]) -> list[str]:
    """A script that is only {} is left alone: its items are meant to be commands."""
    shell = next((n for n, word in enumerate(command) if os.path.basename(word) in SHELLS), len(command))
    flag = next((n for n in range(shell + 1, len(command) - 1) if re.fullmatch("-[a-z]*c[a-z]*", command[n])), None)
    if flag is None or command[flag + 1].strip() == "{}" or all(map(HARMLESS.fullmatch, items)):
        return command
    return [*command[: flag + 1], _with_references(command[flag + 1]), *command[flag + 2 :]]
