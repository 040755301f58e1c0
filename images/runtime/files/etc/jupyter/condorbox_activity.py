"""An extension of Jupyter's server. It touches a file on each save and while a cell runs: see notebooks/activity.py.

The server's own record takes a kernel for idle once it has answered any other request, even in the middle of a cell.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from tornado.ioloop import PeriodicCallback  # type: ignore[import-not-found]


def _touch(**_details: object) -> None:
    Path(os.environ["CONDORBOX_NOTEBOOK_TOUCHED"]).touch()


class Cells:
    """Those that one kernel is running."""

    def __init__(self, kernel: Any) -> None:
        self.running: set[str] = set()
        self.session, self.stream = kernel.session.clone(), kernel.connect_iopub()
        self.stream.on_recv(self._hear)
        kernel.add_restart_callback(self.running.clear)
        kernel.add_restart_callback(self.running.clear, "dead")

    def _hear(self, frames: list[bytes]) -> None:
        _, header, parent, _, content, *_ = self.session.feed_identities(frames)[1]
        read = self.session.unpack
        if read(header)["msg_type"] == "status" and (request := read(parent)).get("msg_type") == "execute_request":
            note = self.running.add if read(content)["execution_state"] == "busy" else self.running.discard
            note(request["msg_id"])


def _load_jupyter_server_extension(server: Any) -> None:
    manager, kernels = server.kernel_manager, {}
    start, stop, restart = manager.start_watching_activity, manager.stop_watching_activity, manager.restart_kernel

    def start_too(kernel_id: str) -> None:
        start(kernel_id)
        kernels[kernel_id] = Cells(manager.get_kernel(kernel_id))

    def stop_too(kernel_id: str) -> None:
        stop(kernel_id)
        if cells := kernels.pop(kernel_id, None):
            cells.stream.close()

    def restart_too(kernel_id: str, *arguments: Any, **options: Any) -> Any:
        if cells := kernels.get(kernel_id):
            cells.running.clear()
        return restart(kernel_id, *arguments, **options)

    manager.start_watching_activity, manager.stop_watching_activity = start_too, stop_too
    manager.restart_kernel = restart_too
    PeriodicCallback(lambda: _touch() if any(cells.running for cells in kernels.values()) else None, 500).start()
    server.contents_manager.register_post_save_hook(_touch)
