"""The requests and objects of reference/api.md, from the description that the pool serves as openapi.json."""

import json

from docs.generate.markdown import blocks, prose, table
from entrypoint.web.schema import access, files, jobs, notebooks, pool
from entrypoint.web.service import api, openapi

TITLES = {jobs: "Jobs", files: "Uploads and results", notebooks: "Notebooks", pool: "The pool", access: "Signing in"}
DESCRIPTION = openapi.describe(list(api.errands()))


def _type(schema):
    if "anyOf" in schema:
        return " or ".join(sorted(map(_type, schema["anyOf"]), key=lambda text: text == "null"))
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    if inside := schema.get("items") or schema.get("additionalProperties"):
        return f"{'list' if 'items' in schema else 'map'} of {_type(inside)}"
    if "maximum" in schema and schema["maximum"] < 2**31:  # a larger one only keeps the number within its type
        return f"{schema['type']} from {schema['minimum']:,} to {schema['maximum']:,}"
    return schema["type"]


def _meaning(name, schema):
    for each in (schema, *schema.get("anyOf", ())):
        if "description" in each:
            return prose(each["description"])
    raise ValueError(f"the field {name} has no description. Add one in entrypoint/web/schema")


def _input(name, place, schema, is_required):
    default = "" if schema.get("default") in (None, "") else f"`{json.dumps(schema['default'])}`"
    kind = _type(schema).removesuffix(" or null")
    return f"`{name}`", place, kind, "required" if is_required else default, _meaning(name, schema)


def _inputs(operation):
    for each in operation["parameters"]:
        yield _input(each["name"], each["in"], each["schema"], each["required"])
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        for name, schema in body["schema"]["properties"].items():
            yield _input(name, "body", schema, name in body["schema"]["required"])


def _request(route):
    method, path = route.split()
    operation = DESCRIPTION["paths"][path][method.lower()]
    [(content_type, content)] = operation["responses"]["200"]["content"].items()
    return blocks(
        f"### `{route}`",
        prose(operation["summary"]),
        table(("Field", "In", "Type", "Default", "Meaning"), _inputs(operation)),
        f"Answer: {_type(content['schema']) if content_type == 'application/json' else f'`{content_type}`'}.",
    )


def requests():
    sections = {module.__name__: [f"## {title}"] for module, title in TITLES.items()}
    for kind in sorted(api.errands(), key=lambda kind: kind.route.split()[::-1]):  # by path, and then by method
        sections[kind.__module__].append(_request(kind.route))
    return blocks(*(part for section in sections.values() for part in section))


def objects():
    parts = []
    for name, schema in sorted(DESCRIPTION["components"]["schemas"].items()):
        rows = [(f"`{field}`", _type(each), _meaning(field, each)) for field, each in schema["properties"].items()]
        parts += [f"### {name}", prose(schema.get("description", "")), table(("Field", "Type", "Meaning"), rows)]
    return blocks(*parts)
