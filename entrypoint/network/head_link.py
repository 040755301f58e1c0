"""Nudge the daemons when the head appears or moves, and say why when this node cannot join.

Left alone they would wait for their next update, at the address that the head used to have.
"""

import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.messages import say
from condorbox.rules.parsing import Address
from entrypoint.condor import head_address
from entrypoint.network import own_address
from entrypoint.settings import node
from entrypoint.supervisor.master import Master
from entrypoint.system import paths
from entrypoint.system.network import far_ends, linked, resolve, tcp_counters

LOOK_SECONDS = 1
LOOK_UP_SECONDS = 10
SETTLE_SECONDS = 3  # for the daemons to connect
EXPLAIN_AFTER_SECONDS = 5


def pauses(longest: float) -> Iterator[float]:
    """Each is a tenth of the time waited so far, or 0.25 s at first. Jitter keeps a large pool from calling at once."""
    waited = 0.0
    while True:
        pause = min(longest, max(0.25, waited / 10)) * random.uniform(0.5, 1.5)
        waited += pause
        yield pause


def _stay(head: Address, addresses: set[str], ends: set[str], *, has_queue: bool) -> None:
    """Return when the link is gone, or the head's name leads elsewhere."""
    while True:
        counters: list[str] = []
        for _ in range(LOOK_UP_SECONDS // LOOK_SECONDS):
            time.sleep(LOOK_SECONDS)
            # A schedd exchanges packets with the head each second, so there a closed link soon counts as reset.
            before, counters = counters, tcp_counters(with_packets=not has_queue)
            if counters != before and not linked(ends):
                return
        if (now := resolve(head.host, head.port)) and now.isdisjoint(addresses):
            return


def _linked_soon(ends: set[str]) -> bool:
    """A refused daemon is connected for a moment too, so the link has to last."""
    streak = 0
    for _ in range(SETTLE_SECONDS * 2):
        time.sleep(0.5)
        streak = streak + 1 if linked(ends) else 0
        if streak == 2:
            return True
    return False


def _rejoin(head: Address, master: Master, *, starting: bool, has_queue: bool) -> tuple[set[str], set[str]]:
    explained, explain_at = "", time.monotonic() + EXPLAIN_AFTER_SECONDS
    for pause in pauses(1 if has_queue else 15):  # users' commands find the head only once we have
        head_address.note(head, addresses := resolve(head.host, head.port))
        # Daemons that are just starting, or starting again, need no nudge.
        reachable = (ends := far_ends(addresses, head.port)) and (
            own_address.correct(master.restart, addresses, head.port) or starting or master.reconfigure()
        )
        if reachable and _linked_soon(ends):
            break
        starting = False
        if time.monotonic() > explain_at:
            doctor = [str(paths.LIBEXEC / "run-module"), "entrypoint.commands.doctor"]
            finding = subprocess.run(doctor, capture_output=True, text=True).stdout.partition("\n")[0]
            if finding and finding != explained:
                say(f"cannot join the pool: {finding}")
            explained, explain_at = finding, time.monotonic() + 4 * EXPLAIN_AFTER_SECONDS
        # A head that answers but refuses us will do so again, so wait longer.
        time.sleep(pause * 10 if reachable else pause)
    return addresses, ends


def watch(head: Address, master: Master, *, has_queue: bool) -> NoReturn:
    starting = bool(head_address.current(head))  # otherwise the daemons began with no address for it
    while True:
        with suppress(OSError):  # the volume may be full
            node.HEADLESS.touch()
        addresses, ends = _rejoin(head, master, starting=starting, has_queue=has_queue)
        node.HEADLESS.unlink(missing_ok=True)
        say(f"connected to the head at {head}")
        _stay(head, addresses, ends, has_queue=has_queue)
        say(f"lost the head at {head}; running jobs carry on")
        starting = False
