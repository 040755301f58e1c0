"""JupyterLab as a job."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from condorbox.jobs import model, values
from condorbox.rules.messages import Problem
from entrypoint.jobs import answers
from entrypoint.jobs.notebooks import asking, tunnel
from entrypoint.settings import node
from entrypoint.web.errands.jobs import needs, queued
from entrypoint.web.errands.visit import Visit, errand
from entrypoint.web.line import Refusal
from entrypoint.web.schema import notebooks as api
from entrypoint.web.schema.jobs import Queued

PATIENCE, CHUNK = 30, 256 * 1024


def _living(job: str) -> asking.Found:
    if (found := asking.find(values.job(job))).task.state not in model.ACTIVE:
        raise Refusal(410, asking.why_it_ended(found.task))
    return found


@errand
def start_notebook(asked: api.StartNotebook, _: Visit) -> Queued:
    return queued(answers.ask(model.StartNotebook(needs(asked), asked.folder, asked.idle, asked.key)))


@errand
def show_notebook(asked: api.ShowNotebook, _: Visit) -> dict[str, object]:
    return asking.describe(values.job(asked.id))._asdict()


@errand
def make_notebook_link(asked: api.MakeNotebookLink, visit: Visit) -> api.NotebookLink:
    web = node.load().web
    assert web and visit.issued
    return api.NotebookLink(f"/open/{_living(asked.id).task.job}?link={visit.issued.secret}", web.notebook_url)


@errand
def enter_notebook(asked: api.EnterNotebook, visit: Visit) -> api.Entry:
    assert visit.issued
    return api.Entry(_living(asked.id).path, visit.issued.secret)


def _connected(cluster: int) -> socket.socket:
    """The tunnel has to be opened anew after a restart of this node."""
    deadline = time.monotonic() + PATIENCE
    while not (connection := tunnel.connect(cluster)):
        if (task := _living(str(cluster)).task).cluster != cluster:
            raise Refusal(410, f"the notebook has been started again. Open it from the page of job {task.job}")
        if task.state != model.RUNNING or time.monotonic() > deadline:
            raise Refusal(503, "the notebook is not ready, or its worker does not answer. Try again")
        if not tunnel.advance(task):
            time.sleep(0.3)
    return connection


def _send(data: Iterator[bytes], connection: socket.socket) -> None:
    with suppress(OSError, Problem):
        for chunk in data:
            connection.sendall(chunk)
        connection.shutdown(socket.SHUT_WR)


@errand
def reach_notebook(asked: api.ReachNotebook, visit: Visit) -> Iterator[bytes]:
    with _connected(asked.cluster) as connection, suppress(ConnectionResetError):
        yield b""
        threading.Thread(target=_send, args=(visit.data, connection), daemon=True).start()
        while data := connection.recv(CHUNK):
            yield data
