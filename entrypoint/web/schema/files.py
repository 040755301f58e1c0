"""The folder that a laptop sends with its job, and the results that go back."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from condorbox.jobs.archives import MOST_BYTES, MOST_FILES
from entrypoint.web.schema.errand import Errand, JobId, Stream
from entrypoint.web.schema.jobs import Key, Needs

Count = Annotated[int, Meta(ge=0, le=2**53)]


class Uploaded(Struct):
    folder: Annotated[str, Meta(description="For the `folder` of a job.")]


class Results(Struct):
    job: str
    upload: Annotated[str | None, Meta(description="Its key. Null if the job had none, or it has been deleted.")]
    has_ended: Annotated[bool, Meta(description="Until then, the fields below are empty.")]
    entries: Annotated[int, Meta(description="How many files, folders and links the job has made or changed.")] = 0
    size: Annotated[int, Meta(description="In bytes.")] = 0
    version: Annotated[str, Meta(description="It differs after any further change.")] = ""
    environments: Annotated[list[str], Meta(description="Virtualenvs and the like, which stay behind.")] = []
    is_fetched: Annotated[bool, Meta(description="Whether a client has said that it has this version.")] = False


class Fetched(Struct):
    is_deleted: bool


class CheckUpload(Needs, kw_only=True):
    """Learn whether the pool would take a folder for such a job, before you send it. You get one for a dry run."""

    route = "POST /api/v1/uploads"
    files: Count
    size: Annotated[Count, Meta(description="In bytes.")]
    nodes: Annotated[int, Meta(ge=1, le=1024)] | None = None
    is_an_update: Annotated[bool, Meta(description="Then only the files and their size are checked.")] = False

    @classmethod
    def result(cls) -> Any:
        return Uploaded


class Upload(Errand[Uploaded]):
    """Send a folder as an uncompressed tar archive, of at most 100,000 files and 10 GiB. Give its job the same key."""

    route = "PUT /api/v1/uploads/{key}"
    takes_data = True
    largest_body = MOST_BYTES + MOST_FILES * 4096  # with the headers
    key: Key


class UpdateUpload(Errand[Uploaded]):
    """Before a retry, add a tar archive to your job's folder. An unfetched result that is in its way is renamed."""

    route = "PUT /api/v1/jobs/{id}/upload"
    takes_data = True
    largest_body = Upload.largest_body
    id: JobId


class ShowResults(Errand[Results]):
    """How much your job has written in the folder that was sent with it."""

    route = "GET /api/v1/jobs/{id}/results"
    id: JobId


class ReadResults(Stream):
    """What your job has written in the folder that was sent with it, as a tar archive."""

    route = "GET /api/v1/jobs/{id}/results/archive"
    content_type = "application/x-tar"
    id: JobId
    skip: Annotated[Count, Meta(description="So many entries are left out, for a client that has them.")] = 0


class NoteFetched(Errand[Fetched]):
    """Say that you have that version of the results. The folder is then deleted: after 7 days if a task has failed."""

    route = "POST /api/v1/jobs/{id}/results/fetched"
    id: JobId
    version: Annotated[str, Meta(max_length=64)]
    keep: Annotated[bool, Meta(description="Keep it for those 7 days anyway, for the machine that sent it.")] = False
