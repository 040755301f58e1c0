"""The tables of reference/settings.md, from each setting's declaration and the docstring below it."""

import ast
import inspect
from itertools import pairwise

from docs.generate.markdown import split_default, table
from entrypoint.settings import declarations


def _docstrings():
    for holder in ast.parse(inspect.getsource(declarations)).body:
        for field, text in pairwise(holder.body if isinstance(holder, ast.ClassDef) else ()):
            if isinstance(field, ast.AnnAssign) and field.value:
                yield field.value.args[0].value, text.value.value


def variables(*, foreign):
    rows = []
    for name, docstring in _docstrings():
        if (setting := declarations.ALL[name]).foreign == foreign:
            meaning, otherwise = split_default(docstring)
            rows.append((f"`{name}`", f"`{setting.default}`" if setting.default else otherwise or "none", meaning))
    return table(("Variable", "Default", "Meaning"), rows)
