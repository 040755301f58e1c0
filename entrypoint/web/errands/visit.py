"""What the function for an errand gets, and the table of those functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from entrypoint.web.schema.access import Secret
from entrypoint.web.schema.errand import Errand


@dataclass(frozen=True)
class Visit:
    user: str
    signed_in_by: str
    issued: Secret | None  # the new pass, for an errand that issues one
    data: Iterator[bytes]  # the request's body, for an errand that takes data. It raises a Problem if that is cut off


Function = TypeVar("Function", bound=Callable[[Any, Visit], Any])
FUNCTIONS: dict[str, tuple[type[Errand[Any]], Callable[[Any, Visit], Any]]] = {}


def errand(function: Function) -> Function:
    """Its first parameter's type says which errand it does.

    For a Stream it yields bytes. A Problem before the first of them, which may be empty, refuses the request.
    """
    kind = next(iter(get_type_hints(function).values()))
    FUNCTIONS[kind.__name__] = kind, function
    return function
