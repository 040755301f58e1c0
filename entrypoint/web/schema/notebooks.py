"""JupyterLab as a job."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from condorbox.jobs import values
from entrypoint.web.schema.errand import NOTEBOOK, NOTEBOOK_LINK, Errand, JobId, Stream, Text, about
from entrypoint.web.schema.jobs import Key, Needs


class Notebook(Struct):
    state: Annotated[Literal["waiting", "starting", "ready", "ended"], about("The notebook's state.")]
    message: Annotated[str | None, about("Why the notebook waits, or why it ended.")]
    idle_seconds: Annotated[int, about("The notebook ends when it has been idle for this long.")]


class NotebookLink(Struct):
    path: Annotated[str, about("The link's path and query, to put after `origin`.")]
    origin: Annotated[str | None, about("The notebooks' address. Null means this host, at the next port.")]


class Entry(Struct):
    path: str
    secret: str


class StartNotebook(Needs, kw_only=True):
    """Queue the image's JupyterLab as a job."""

    route = "POST /api/v1/notebooks"
    folder: Annotated[Text | None, about("Where JupyterLab starts: a shared folder, or a path from your home.")] = None
    idle: (
        Annotated[int, Meta(ge=1, le=values.YEAR, description="End the notebook after so many idle seconds.")] | None
    ) = None
    key: Key | None = None


class ShowNotebook(Errand[Notebook]):
    """Show whether your notebook is ready. To end it, cancel its job."""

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
