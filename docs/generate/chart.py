"""The body of reference/chart.md. Types and meanings come from values.schema.json, and defaults from values.yaml."""

import json
from pathlib import Path

import yaml

from docs.generate.markdown import blocks, split_default, table

CHART = Path(__file__).parents[2] / "charts/condorbox"
SCHEMA = json.loads((CHART / "values.schema.json").read_text())
DEFAULTS = yaml.safe_load((CHART / "values.yaml").read_text())
HEADER = ("Value", "Type", "Default", "Meaning")


def _resolved(schema):
    """A description beside a $ref wins over that of the definition."""
    return SCHEMA["definitions"].get(schema.get("$ref", "").rpartition("/")[2], {}) | schema


def _children(schema, defaults):
    """The name, schema and default of each value inside an object. NAME stands for a key that the admin chooses."""
    if schema.get("$ref") == "#/definitions/resources":
        return  # Kubernetes documents what is inside
    for name, child in schema.get("properties", {}).items():
        yield name, _resolved(child), (defaults or {}).get(name)
    if isinstance(named := schema.get("additionalProperties"), dict) and "properties" in named:
        yield "NAME", named, (defaults or {}).get("default")


def _meaning(path, schema):
    if "description" not in schema:
        raise ValueError(f"{path} has no description. Add one to values.schema.json")
    return split_default(schema["description"])


def _type(schema):
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    return schema["type"] if isinstance(schema["type"], str) else " or ".join(schema["type"])


def _shown(default):
    if default in (None, "", [], {}):
        return "none"
    return f"`{yaml.safe_dump([default], default_flow_style=True, sort_keys=False).strip()[1:-1]}`"


def _rows(path, schema, default):
    meaning, stated_default = _meaning(path, schema)
    children = list(_children(schema, default))
    yield f"`{path}`", _type(schema), "" if children else stated_default or _shown(default), meaning
    for name, *child in children:
        yield from _rows(f"{path}.{name}", *child)


def values():
    """A table of the single values at the top level, and then a section for each object."""
    single, sections = [], []
    for name, schema, default in _children(SCHEMA, DEFAULTS):
        own, *inside = _rows(name, schema, default)
        if inside:
            sections += [f"## {name}", own[-1], table(HEADER, inside)]
        else:
            single.append(own)
    return blocks("## Top-level values", table(HEADER, single), *sections)
