"""The API's OpenAPI description, from the errands' declarations."""

import inspect
from collections.abc import Sequence
from typing import Any

import msgspec

from entrypoint.web.schema.errand import Errand, Error, Stream
from entrypoint.web.schema.jobs import Event

Json = dict[str, Any]
BYTES = {"schema": {"type": "string", "format": "binary"}}
ABOUT = "Sizes are MiB, durations are seconds, and times are seconds since 1970. Get a token with `condorbox token`."


def has_json_body(kind: type[Errand[Any]]) -> bool:
    return kind.route.startswith("POST ") and not kind.takes_data


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def _in_a_url(schema: Json) -> Json:
    """A URL has no null. There, a field is left out instead."""
    kinds = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    return {"anyOf": kinds} if kinds else schema


def _operation(kind: type[Errand[Any]], fields: Json, result: Json, error: Json) -> Json:
    required, parameters, body = fields["required"], [], {}
    for name, schema in fields["properties"].items():
        if (in_the_path := f"{{{name}}}" in kind.route) or not has_json_body(kind):
            place = "path" if in_the_path else "query"
            parameters.append({"name": name, "in": place, "required": name in required, "schema": _in_a_url(schema)})
        else:
            body[name] = schema
    content = {kind.content_type.partition(";")[0]: BYTES} if issubclass(kind, Stream) else _json(result)
    refused = {"description": "The request was refused, or failed.", "content": _json(error)}
    operation: Json = {"operationId": kind.__name__, "summary": inspect.getdoc(kind), "parameters": parameters}
    operation["responses"] = {"200": {"description": "It is done.", "content": content}, "default": refused}
    if kind.takes_data:
        operation["requestBody"] = {"content": {"application/octet-stream": BYTES}}
    elif body:
        needed = [name for name in required if name in body]
        whole = {"type": "object", "properties": body, "required": needed, "additionalProperties": False}
        operation["requestBody"] = {"required": bool(needed), "content": _json(whole)}
    return operation


def describe(kinds: Sequence[type[Errand[Any]]]) -> Json:
    types = [Error, Event, *(kind.result() for kind in kinds), *kinds]
    (error, _, *results), schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    paths: dict[str, Json] = {}
    for kind, result in zip(kinds, results, strict=False):
        method, path = kind.route.split()
        paths.setdefault(path, {})[method.lower()] = _operation(kind, schemas.pop(kind.__name__), result, error)
    return {
        "openapi": "3.1.0",
        "info": {"title": "condorbox", "version": "1", "description": ABOUT},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}],
    }
