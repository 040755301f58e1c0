"""The folder that a laptop sends with its job, and the results that go back."""

from collections.abc import Iterator
from contextlib import contextmanager

from condorbox.jobs import model, values
from condorbox.rules.messages import plain
from entrypoint.jobs import finding
from entrypoint.jobs.uploads import keeping, receiving
from entrypoint.jobs.uploads.upload import Upload, root
from entrypoint.web.errands.jobs import caller, needs
from entrypoint.web.errands.visit import Visit, errand
from entrypoint.web.line import Refusal
from entrypoint.web.schema import files as api


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except receiving.TooLarge as problem:
        raise Refusal(413, str(problem)) from None


@errand
def check_upload(asked: api.CheckUpload, _: Visit) -> api.Uploaded:
    keeping.tidy()
    job = model.Submit(["true"], needs(asked), caller(str(keeping.empty_folder())), nodes=asked.nodes)
    with _within_limits():
        keeping.check(job, asked.files, asked.size)
    return api.Uploaded(job.caller.folder)


@errand
def take_upload(asked: api.Upload, visit: Visit) -> api.Uploaded:
    with _within_limits():
        receiving.receive(upload := Upload(root() / asked.key), visit.data)
    return api.Uploaded(str(upload.files))


@errand
def show_results(asked: api.ShowResults, _: Visit) -> api.Results:
    whole, upload = keeping.of_job(values.job(asked.id))
    results = api.Results(whole.id, upload.path.name if upload else None, not whole.count(*model.ACTIVE))
    if upload and results.has_ended:
        entries, results.version, environments = upload.changes()
        results.entries, results.size = len(entries), sum(each.size for each in entries)
        results.environments = list(map(plain, environments))
    return results


@errand
def read_results(asked: api.ReadResults, _: Visit) -> Iterator[bytes]:
    if not (upload := keeping.of_job(values.job(asked.id))[1]):
        raise finding.Missing(f"no folder was sent with job {asked.id}, or it has been fetched and deleted")
    return upload.packed(upload.changes().entries[asked.skip :])


@errand
def note_fetched(asked: api.NoteFetched, _: Visit) -> api.Fetched:
    whole, upload = keeping.of_job(values.job(asked.id))
    return api.Fetched(not upload or keeping.note_fetched(whole, upload, asked.version))
