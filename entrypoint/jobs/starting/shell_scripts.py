"""Keep an item text where {} is in the script of `sh -c`, which would otherwise run what the item holds."""

import os
import re
from collections.abc import Iterable
from itertools import filterfalse

from condorbox.rules.messages import Problem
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


def _script(command: list[str]) -> int | None:
    """Its position: the shell's first word that is no option, if -c came before."""
    shell = next((n for n, word in enumerate(command) if os.path.basename(word) in SHELLS), len(command))
    has_c = False
    for position in range(shell + 1, len(command)):
        if re.fullmatch(r"[-+][-A-Za-z]+", word := command[position]):
            has_c |= "c" in word and not word.startswith(("--", "+"))
        elif not re.fullmatch("[-+][A-Za-z]*[oO]", command[position - 1]):  # as in -o pipefail
            return position if has_c else None
    return None


def protected(command: list[str], items: Iterable[str]) -> list[str]:
    """A script that is only {} is left alone: its items are meant to be commands."""
    if (at := _script(command)) is None or (script := command[at]).strip() == "{}" or "{}" not in script:
        return command
    if not (odd := next(filterfalse(HARMLESS.fullmatch, items), None)):
        return command
    if re.search("(?<!<)<<(?!<)", script):
        raise Problem(f'the item {odd[:40]!r} cannot be quoted in a script that has <<. Write "${ITEM}" for {{}}')
    return [*command[:at], _with_references(script), *command[at + 1 :]]
