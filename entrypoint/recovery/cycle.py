"""A submit node's recovery: look, decide, act, and again."""

import time
from collections.abc import Callable
from typing import NoReturn

from entrypoint.recovery import act, decide, look
from entrypoint.recovery.signs import Signs
from entrypoint.recovery.state import Action, Avoid, Heard, View
from entrypoint.settings.node import Node
from entrypoint.supervisor.logs import Logs

SHORTEST_PAUSE, USUAL_PAUSE = 1, 3
ADS_PER_SECOND = 1000  # a larger pool is read less often
MEMORY_SECONDS = 120


class Cycle:
    """What it remembers is kept here, so that a failure of the task loses none of it."""

    def __init__(self, this: Node, logs: Logs, reconfigure: Callable[[], bool]) -> None:
        self.this, self.signs, self.reconfigure = this, Signs(logs), reconfigure
        self.history: list[tuple[float, Heard | Action]] = []
        self.last, self.last_at = View(queue=None), time.monotonic()
        self.avoided = self.last.avoided

    def run(self) -> NoReturn:
        while True:
            time.sleep(SHORTEST_PAUSE + (len(self.last.queue or ()) + len(self.last.pool.addresses)) / ADS_PER_SECOND)
            self.signs.urgent.wait(USUAL_PAUSE - SHORTEST_PAUSE)
            self.signs.urgent.clear()
            self._turn()

    def _turn(self) -> None:
        now = time.monotonic()
        self.history += [(now, self.signs.heard.get()) for _ in range(self.signs.heard.qsize())]
        self.history = [(at, event) for at, event in self.history if at > min(self.last_at, now - MEMORY_SECONDS)]
        ages, since_last = [(now - at, event) for at, event in self.history], now - self.last_at
        known = View(ages, since_last, self.avoided, self.signs.shadows(), self.last.queue, self.last.closed)
        view = look.at(known, self.this.pods_service)
        for action in decide.actions(view, may_restart=self.this.role == "submit"):
            if act.act(action, view, self.signs.shadows, self.reconfigure):
                self.history.append((time.monotonic(), action))
                self.avoided = action.addresses if isinstance(action, Avoid) else self.avoided
        if view.closed - view.closed_before or self.avoided - view.avoided:
            self.signs.urgent.set()  # to confirm it, and to check the other workers
        self.last, self.last_at = view, now
