"""What an errand is, and the types of the fields that many have."""

from typing import Annotated, Any, ClassVar, Generic, TypeVar, get_args

from msgspec import Meta, Struct

T = TypeVar("T")
# What a visitor can show. All but the first two are passes, which only the web accepts: see keeper/passes.py.
TOKEN, PROXY, LINK, SESSION, NOTEBOOK_LINK, NOTEBOOK = "token", "proxy", "link", "session", "notebook link", "notebook"

END = r"$(?!\n)"  # of a pattern. In Python, `$` alone would let a line end follow
Text = Annotated[str, Meta(pattern="^[^\\x00]*$", max_length=100_000)]
JobId = Annotated[
    str,
    Meta(
        pattern=rf"^[0-9]{{1,9}}(\.[0-9]{{1,9}})?{END}",
        description="A job's id, such as 12, or a task's, such as 12.3.",
    ),
]
Since = Annotated[
    str, Meta(max_length=40, description="How far back to look: 12h, 7d, 2025-01-31 or 2025-01-31T08:00:00+01:00.")
]


def about(description: str) -> Meta:
    """What a field means. It is shown in openapi.json, and `make docs` copies it to docs/reference/api.md."""
    return Meta(description=description)


class Errand(Struct, Generic[T], kw_only=True, forbid_unknown_fields=True):
    """A request whose result is a T. Its docstring describes it in the API.

    Its fields come from the path, and the others from the JSON body of a POST, or else from the query.
    """

    route: ClassVar[str] = ""  # such as "GET /api/v1/jobs/{id}". Without one, only the service's own code can send it
    accepts: ClassVar[tuple[str, ...]] = (TOKEN, PROXY, SESSION)
    issues: ClassVar[str | None] = None  # the kind of pass that the keeper makes for it
    ends_the_session: ClassVar[bool] = False
    largest_body: ClassVar[int | None] = 64 * 1024  # in bytes. None is for data that is never stored
    takes_data: ClassVar[bool] = False  # the body is passed on as it comes

    @classmethod
    def result(cls) -> Any:
        return get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]


class Stream(Errand[bytes]):
    """A request whose result is data, which is passed on as it comes."""

    content_type: ClassVar[str] = "application/octet-stream"
    heartbeat: ClassVar[bytes] = b""  # what to send during a silence, so that a client can tell it from a lost line


class Done(Struct):
    notes: Annotated[list[str], about("Messages to show to the user.")] = []


class Error(Struct):
    error: Annotated[str, about("One line, with the cause and the fix.")]
