"""The folder that a laptop sends with its job, and the results that go back."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from condorbox.jobs.archives import MOST_BYTES, MOST_FILES
from entrypoint.web.schema.errand import Errand, JobId, Stream, about
from entrypoint.web.schema.jobs import Key, Needs

Count = Annotated[int, Meta(ge=0, le=2**53)]


class Uploaded(Struct):
    folder: Annotated[str, about("The folder's path in the pool. Give it as the `folder` of your job.")]


class Results(Struct):
    job: Annotated[str, about("The job's id.")]
    upload: Annotated[str | None, about("The upload's key. Null if the job had no upload, or it was deleted.")]
    has_ended: Annotated[bool, about("Whether the job has ended. Until then, the fields below are empty.")]
    entries: Annotated[int, about("How many files, folders and links the job has made or changed.")] = 0
    size: Annotated[int, about("The total size of those entries, in bytes.")] = 0
    version: Annotated[str, about("A label that changes whenever the results change.")] = ""
    environments: Annotated[list[str], about("Folders such as virtualenvs, which are left out of the results.")] = []
    is_fetched: Annotated[bool, about("Whether a client has reported that it has this version.")] = False


class Fetched(Struct):
    is_deleted: Annotated[bool, about("Whether the pool's copy of the folder is now gone.")]


class CheckUpload(Needs, kw_only=True):
    """Before you upload a folder, check that the pool would take it. The answer is an empty folder, for a dry run."""

    route = "POST /api/v1/uploads"
    files: Annotated[Count, about("How many files the folder has.")]
    size: Annotated[Count, about("The total size of the files, in bytes.")]
    nodes: Annotated[int, Meta(ge=1, le=1024, description="How many nodes a parallel job runs across.")] | None = None
    is_an_update: Annotated[bool, about("True before a retry. Only `files` and `size` are then checked.")] = False

    @classmethod
    def result(cls) -> Any:
        return Uploaded


class Upload(Errand[Uploaded]):
    """Upload a folder as an uncompressed tar archive of up to 100,000 files and 10 GiB. Give its job the same key."""

    route = "PUT /api/v1/uploads/{key}"
    takes_data = True
    largest_body = MOST_BYTES + MOST_FILES * 4096  # with the headers
    key: Key


class UpdateUpload(Errand[Uploaded]):
    """Before a retry, unpack a tar archive into your job's folder. Unfetched results in the way are renamed."""

    route = "PUT /api/v1/jobs/{id}/upload"
    takes_data = True
    largest_body = Upload.largest_body
    id: JobId


class ShowResults(Errand[Results]):
    """Show how much your job has written in the folder that was uploaded for it."""

    route = "GET /api/v1/jobs/{id}/results"
    id: JobId


class ReadResults(Stream):
    """Download what your job has written in the folder that was uploaded for it, as a tar archive."""

    route = "GET /api/v1/jobs/{id}/results/archive"
    content_type = "application/x-tar"
    id: JobId
    skip: Annotated[Count, about("How many entries to leave out at the start, to resume a download.")] = 0


class NoteFetched(Errand[Fetched]):
    """Report that you have the results. The pool deletes the job's folder now, or in 7 days if a task has failed."""

    route = "POST /api/v1/jobs/{id}/results/fetched"
    id: JobId
    version: Annotated[str, Meta(max_length=64, description="The `version` of the results that you have.")]
    keep: Annotated[bool, about("Keep the folder for 7 days even if no task has failed.")] = False
