"""The folder that a laptop sends with its job, and the results that go back."""

from collections.abc import Iterator
from contextlib import contextmanager

from condorbox.jobs import model, values
from condorbox.rules.messages import plain
from entrypoint.jobs import finding
from entrypoint.jobs.uploads import keeping, receiving, updating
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


def _upload_of(job: str) -> tuple[model.Job, Upload]:
    whole, upload = keeping.of_job(values.job(job))
    if not upload:
        raise finding.Missing(f"no folder was sent with job {job}, or it has been fetched and deleted")
    return whole, upload


@errand
def check_upload(asked: api.CheckUpload, _: Visit) -> api.Uploaded:
    if not asked.is_an_update:  # whose own folder may be an old one
        keeping.tidy()
    job = model.Submit(["true"], needs(asked), caller(str(keeping.empty_folder())), nodes=asked.nodes)
    with _within_limits():
        receiving.check_size(asked.files, asked.size)
        receiving.check_room(root(), asked.files, asked.size)
        if not asked.is_an_update:
            keeping.check(job, asked.files, asked.size)
    return api.Uploaded(job.caller.folder)


@errand
def take_upload(asked: api.Upload, visit: Visit) -> api.Uploaded:
    with _within_limits():
        receiving.receive(upload := Upload(root() / asked.key), visit.data)
    return api.Uploaded(str(upload.files))


@errand
def update_upload(asked: api.UpdateUpload, visit: Visit) -> api.Uploaded:
    whole, upload = _upload_of(asked.id)
    with _within_limits():
        updating.update(upload, visit.data, whole.id, has_ended=not whole.count(*model.ACTIVE))
    return api.Uploaded(str(upload.files))


@errand
def show_results(asked: api.ShowResults, _: Visit) -> api.Results:
    whole, upload = keeping.of_job(values.job(asked.id))
    results = api.Results(whole.id, upload.path.name if upload else None, not whole.count(*model.ACTIVE))
    if upload and results.has_ended:
        entries, results.version, environments = upload.changes()
        results.entries, results.size = len(entries), sum(each.size for each in entries)
        results.environments = list(map(plain, environments))
        results.is_fetched = upload.is_fetched(results.version)
    return results


@errand
def read_results(asked: api.ReadResults, _: Visit) -> Iterator[bytes]:
    upload = _upload_of(asked.id)[1]
    return upload.packed(upload.changes().entries[asked.skip :])


@errand
def note_fetched(asked: api.NoteFetched, _: Visit) -> api.Fetched:
    whole, upload = keeping.of_job(values.job(asked.id))
    return api.Fetched(not upload or keeping.note_fetched(whole, upload, asked.version, keep=asked.keep))
