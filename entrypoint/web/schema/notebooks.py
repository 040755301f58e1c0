"""JupyterLab as a job."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from condorbox.jobs import values
from entrypoint.web.schema.errand import NOTEBOOK, NOTEBOOK_LINK, Errand, JobId, Stream, Text
from entrypoint.web.schema.jobs import Key, Needs


class Notebook(Struct):
    state: Literal["waiting", "starting", "ready", "ended"]
    message: Annotated[str | None, Meta(description="Why it waits, or why it ended.")]
    idle_seconds: int


class NotebookLink(Struct):
    path: str
    origin: Annotated[str | None, Meta(description="Null for this host, at the next port.")]


class Entry(Struct):
    path: str
    secret: str


class StartNotebook(Needs, kw_only=True):
    """Queue the image's JupyterLab as a job."""

    route = "POST /api/v1/notebooks"
    folder: Annotated[Text | None, Meta(description="A shared folder, or a path from your home.")] = None
    idle: Annotated[int, Meta(ge=1, le=values.YEAR, description="It ends after so many idle seconds.")] | None = None
    key: Key | None = None


class ShowNotebook(Errand[Notebook]):
    """How far your notebook is. To end it, cancel its job."""

    route = "GET /api/v1/notebooks/{id}"
    id: JobId


class MakeNotebookLink(Errand[NotebookLink]):
    """Make a link that lets a browser into your notebook. It works once."""

    route = "POST /api/v1/notebooks/{id}/link"
    issues = NOTEBOOK_LINK
    id: JobId


class EnterNotebook(Errand[Entry]):
    """Exchange the secret of a notebook's link for that of its cookie."""

    accepts = (NOTEBOOK_LINK,)
    issues = NOTEBOOK
    id: JobId


class ReachNotebook(Stream):
    """Be one connection to your notebook's JupyterLab."""

    accepts = (NOTEBOOK,)
    takes_data = True
    largest_body = None
    cluster: int  # HTCondor's number, which is the job's id unless the job has been retried
