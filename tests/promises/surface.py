"""Describe the public surface of this tree, in the shape of the files in releases/."""

import ast
import importlib
import inspect
import json
import pkgutil
import re

import click

import condorbox
from condorbox import cli
from tests.support.shell import REPO


def signature(function):
    """With no annotations, and with `...` for a default that is not a plain value."""
    parameters = []
    for each in inspect.signature(function).parameters.values():
        plain = each.default is each.empty or isinstance(each.default, str | int | None)
        parameters.append(each.replace(annotation=each.empty, default=each.default if plain else ...))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def python():
    """Each name that can be imported from condorbox, less those of other packages."""
    found = {"condorbox.__version__": "name"}
    for info in pkgutil.walk_packages(condorbox.__path__, "condorbox."):
        module = importlib.import_module(info.name)
        imports = [node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.ImportFrom)]
        origins = {alias.asname or alias.name: node.module for node in imports for alias in node.names}
        for name, value in vars(module).items():
            if name[0] == "_" or inspect.ismodule(value) or not origins.get(name, info.name).startswith("condorbox"):
                continue
            found[f"{info.name}.{name}"] = "name" if name in origins else kind(value)
            if inspect.isclass(value) and name not in origins:
                found |= {f"{info.name}.{name}.{n}": kind(v) for n, v in vars(value).items() if n[0] != "_"}
    return found


def kind(value):
    """Its signature, if it has one that is ours to keep."""
    code = value.__init__ if inspect.isclass(value) else value
    return signature(value) if inspect.isfunction(code) and code.__module__.startswith("condorbox") else "name"


def commands():
    """What each command of the host takes."""
    found = {}
    for name, command in {"": cli.main, **cli.main.commands}.items():
        for each in command.get_params(click.Context(command, **cli.main.context_settings)):
            facts = ["flag" if getattr(each, "is_flag", False) else "value"]
            facts += ["repeatable"] * (each.multiple or each.nargs == -1) + ["optional"] * (not each.required)
            facts += [*getattr(each.type, "choices", ()), *([f"${each.envvar}"] if each.envvar else [])]
            for spelling in each.opts if isinstance(each, click.Option) else ["ARGUMENT"]:
                found[f"{name} {spelling}".strip()] = facts
    return found


def node_commands(help_text):
    """What each command of condorbox-node takes, from its --help."""
    return {name: usage.split() for name, usage in re.findall(r"^  (\S+) ([][A-Z. ]*)", help_text, re.MULTILINE)}


def chart_values():
    """The types and choices of each value."""
    schema = json.loads((REPO / "charts/condorbox/values.schema.json").read_text())

    def walk(parent, path):
        groups = {"*": more} if isinstance(more := parent.get("additionalProperties"), dict) else {}
        for name, value in (parent.get("properties", {}) | groups).items():
            value = schema["definitions"][value["$ref"].rpartition("/")[2]] if "$ref" in value else value
            kinds = value.get("enum") or value["type"]
            yield path + name, [kinds] if isinstance(kinds, str) else kinds
            yield from walk(value, f"{path}{name}.")

    return dict(walk(schema, ""))
