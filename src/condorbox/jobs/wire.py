"""Questions and answers as lines of JSON, for an asker who is not on the submit node."""

import binascii
import json
from typing import Any, NamedTuple, get_args

from condorbox.jobs.model import Answer, Caller, Environment, Needs, Question
from condorbox.rules.messages import Problem

VERSION = "4"  # raise it with any change to model.py


class End(NamedTuple):
    """The last answer. Without it, the connection was lost."""

    problem: str | None


KINDS = {kind.__name__: kind for kind in (*get_args(Question), *get_args(Answer), Caller, Environment, Needs, End)}


def _packed(value: object) -> object:
    """What JSON has no type for becomes a pair: the name of its type, and its content."""
    if isinstance(value, tuple | list):
        return [type(value).__name__, list(map(_packed, value))]
    return ["bytes", binascii.b2a_base64(value).decode()] if isinstance(value, bytes) else value


def _unpacked(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "bytes":
        return binascii.a2b_base64(content)
    return list(map(_unpacked, content)) if kind == "list" else KINDS[kind](*map(_unpacked, content))


def encode(message: Question | Answer | End) -> bytes:
    return json.dumps(_packed(message)).encode() + b"\n"


def decode(line: bytes) -> Any:
    try:
        return _unpacked(json.loads(line))
    except (ValueError, LookupError, TypeError):
        raise Problem("the submit node and this command do not understand each other. Run: condorbox up") from None
