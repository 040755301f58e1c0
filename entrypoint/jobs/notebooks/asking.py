"""Queue a notebook, and tell its owner how far it is."""

import os
import secrets
from collections.abc import Iterator
from typing import NamedTuple

from condorbox.jobs import model
from condorbox.jobs.model import ENDED, NOTEBOOK, READY, RUNNING, STARTING, WAITING, Answer, Note, Notebook
from condorbox.rules.messages import PREFIX, Problem, plain
from entrypoint.jobs import finding, folder
from entrypoint.jobs.listing.records import Attempt
from entrypoint.jobs.notebooks import IDLE_OPTION, KEY_VARIABLE, base_url, tunnel
from entrypoint.jobs.starting import placement, submitting
from entrypoint.settings import node

NO_WEB = "notebooks need the web interface, which is off. The admin can use `condorbox up --web 8443`, or web.enabled"


class Found(NamedTuple):
    task: Attempt
    idle: int
    path: str  # JupyterLab's base_url


def _submit(asked: model.StartNotebook, typed: str) -> Iterator[Answer]:
    path = os.path.realpath(placement.named_folder(typed))  # a link might lead to a folder that no worker has
    needs = asked.needs._replace(env=(asked.needs.env or {}) | {KEY_VARIABLE: secrets.token_hex(16)})
    command, caller = [NOTEBOOK, f"{IDLE_OPTION}{asked.idle or model.IDLE}"], model.Caller(path, 0o022, {}, {}, [])
    yield from submitting.submit(model.Submit(command, needs, caller, name="notebook", key=asked.key))
    if not os.access(path, os.W_OK):
        yield Note(f"you may not write in {path}, so the notebook cannot save there")


def start(asked: model.StartNotebook) -> Iterator[Answer]:
    if not (this := node.load()).web:
        raise Problem(NO_WEB)
    try:
        yield from _submit(asked, (asked.folder or "").strip() or "~")
    except placement.NotInPlace:
        if asked.folder or not (share := next((each for each in this.shared_dirs if os.access(each, os.W_OK)), None)):
            raise
        yield from _submit(asked, share)
        yield Note(f"the notebook's worker does not have your home, so it starts in {share}")


def find(job: str) -> Found:
    _, (task, *_) = finding.own(job, "open it")
    try:
        request = folder.request(task.folder or os.devnull)
        (program, idle), key = request.command, (request.needs.env or {})[KEY_VARIABLE]
        if program == NOTEBOOK and key.isalnum():
            return Found(task, int(idle.removeprefix(IDLE_OPTION)), base_url(task.cluster, key))
    except (Problem, ValueError, KeyError):
        pass
    raise Problem(f"job {job} is not a notebook. To start one: condorbox notebook")


def why_it_ended(task: Attempt) -> str:
    """If hosting.py has ended it, its last words say why."""
    if task.exit_code is not None:
        for line in reversed(finding.end_of(task.error, 16384).decode(errors="replace").splitlines()):
            if line.startswith(PREFIX):
                return plain(line.removeprefix(PREFIX))
    if task.state == model.CANCELLED:
        return "the notebook was cancelled"
    return plain(f"the notebook has ended{f': {task.reason}' * bool(task.reason)}")


def describe(job: str) -> Notebook:
    task, idle, _ = find(job)
    if task.state == WAITING:
        return Notebook(WAITING, plain(finding.why_it_waits(task)), idle)
    if task.state == RUNNING:
        return Notebook(READY if tunnel.advance(task) else STARTING, None, idle)
    tunnel.forget(task.cluster)
    return Notebook(ENDED, why_it_ended(task), idle)
