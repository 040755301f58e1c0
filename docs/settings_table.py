"""The tables of docs/settings.md, from each setting's declaration and the docstring below it."""

import ast
import inspect
from itertools import pairwise

from entrypoint.settings import declarations


def _meanings():
    for holder in ast.parse(inspect.getsource(declarations)).body:
        for field, text in pairwise(holder.body if isinstance(holder, ast.ClassDef) else ()):
            if isinstance(field, ast.AnnAssign) and field.value:
                yield field.value.args[0].value, " ".join(text.value.value.split())


def table(*, foreign):
    rows = ["", "| Variable | Default | Meaning |", "|---|---|---|"]
    for name, text in _meanings():
        if (setting := declarations.ALL[name]).foreign == foreign:
            meaning, _, otherwise = text.partition(" Default: ")
            default = f"`{setting.default}`" if setting.default else otherwise.removesuffix(".") or "none"
            rows.append(f"| `{name}` | {default} | {meaning} |")
    return "\n".join([*rows, ""])
