"""Tell how long a notebook has been idle. Jupyter's own measure would count the polling of any tab that is open."""

import json
import os
import socket
import time
from collections import defaultdict
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any

from entrypoint.guard import procfs

SECONDS = 20
COMPUTING = 0.25 * os.sysconf("SC_CLK_TCK")  # clock ticks in a second


def _ticks_below(root: int) -> dict[int, int]:
    """The CPU time of each process that descends from that one."""
    children, found = defaultdict[int, list[int]](list), {}
    for process in procfs.everyone():
        children[process.parent].append(process.pid)
    pending = children.pop(root, [])
    while pending:
        pid = pending.pop()
        found[pid] = sum(map(sum, procfs.times(pid)))
        pending += children.pop(pid, [])
    return found


class Activity:
    """A notebook is in use while a cell runs, a terminal prints, a program computes, or files are saved."""

    def __init__(self, socket_path: str, base_url: str, touched: str, server: int) -> None:
        """etc/jupyter/condorbox_activity.py touches a file for what Jupyter's API does not show."""
        self.socket_path, self.base_url, self.touched, self.server = socket_path, base_url, touched, server
        self.signs: object = None
        self.ticks: dict[int, int] = {}
        self.looked_at = self.used_at = time.monotonic()

    def _list(self, what: str) -> list[dict[str, Any]] | None:
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(SECONDS)
            connection.sock.connect(self.socket_path)
            connection.request("GET", f"{self.base_url}api/{what}")
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else None

    def _computes(self) -> bool:
        before, since = self.ticks, self.looked_at
        self.ticks, self.looked_at = _ticks_below(self.server), time.monotonic()
        least = COMPUTING * (self.looked_at - since)
        return any(ticks - before.get(pid, 0) > least for pid, ticks in self.ticks.items())

    def look(self) -> bool:
        """Return whether JupyterLab has answered."""
        try:
            if (kernels := self._list("kernels")) is None:
                return False
            signs = [each.get("last_activity") for each in (*kernels, *(self._list("terminals") or ()))]
        except (OSError, ValueError, HTTPException):
            return False
        with suppress(FileNotFoundError):
            signs.append(os.stat(self.touched).st_mtime_ns)
        if self._computes() or signs != self.signs or any(each.get("execution_state") == "busy" for each in kernels):
            self.signs, self.used_at = signs, time.monotonic()
        return True

    def idle_seconds(self) -> float:
        return self.looked_at - self.used_at
