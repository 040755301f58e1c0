"""Describe the documented surface of this tree, in the shape of the files in releases/."""

import json
import re

import click

from condorbox import cli
from tests.support.shell import REPO


def commands():
    """What each command of the host takes."""
    found = {}
    for name, command in {"": cli.main, **{name: cli.main.get_command(None, name) for name in cli.main.places}}.items():
        for each in command.get_params(click.Context(command, **cli.main.context_settings)):
            facts = ["flag" if getattr(each, "is_flag", False) else "value"]
            facts += ["repeatable"] * (each.multiple or each.nargs == -1) + ["optional"] * (not each.required)
            facts += [*getattr(each.type, "choices", ()), *([f"${each.envvar}"] if each.envvar else [])]
            for spelling in each.opts if isinstance(each, click.Option) else ["ARGUMENT"]:
                found[f"{name} {spelling}".strip()] = facts
    return found


def node_commands(help_text):
    """What each command of condorbox-node takes, from its --help."""
    return {name: usage.split() for name, usage in re.findall(r"^  (\S+) ?([][A-Z. ]*)", help_text, re.MULTILINE)}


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
