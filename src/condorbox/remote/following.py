"""A job's output and progress, picked up again after a lost connection."""

import base64
import json
import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from condorbox.jobs.model import ACTIVE, STDERR, STDOUT, Answer, Note, Output, Restarted
from condorbox.jobs.resuming import resumed
from condorbox.remote import listing
from condorbox.remote.connection import BRIEFLY, Connection, Patience, query
from condorbox.rules.messages import Problem

SILENCE = 45  # seconds. The pool sends an empty line every 10
LONGEST_EVENT = 16 * 1024**2


def _interruptible(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Read in another thread, since on Windows neither Ctrl-C nor a signal of ours ends a wait on a socket."""
    passed = queue.Queue[bytes | Exception](maxsize=4)

    def read() -> None:
        try:
            for chunk in chunks:
                passed.put(chunk)
            passed.put(b"")
        except Exception as error:
            passed.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            if isinstance(each := passed.get(timeout=0.2), Exception):
                raise each
        except queue.Empty:
            continue
        if not each:
            return
        yield each


def _lines(chunks: Iterator[bytes]) -> Iterator[Any]:
    begun = b""
    for chunk in chunks:
        *lines, begun = (begun + chunk).split(b"\n")
        if len(begun) > LONGEST_EVENT:
            raise ValueError("an event has no end")
        yield from map(json.loads, filter(None, lines))


def _events(pool: Connection, route: str, patience: Patience) -> Iterator[Answer]:
    """How the job ended is held back until it is whole, or a new connection would bring a part of it twice."""
    ending: list[Answer] = []
    for event in _lines(_interruptible(pool.stream(route, patience, SILENCE))):
        match event:
            case {"problem": problem}:
                raise Problem(problem)
            case {"end": True}:
                yield from ending
                return
            case {"output": data} | {"error": data}:
                yield Output(STDOUT if STDOUT in event else STDERR, base64.b64decode(data))
            case {"restarted": task}:
                yield Restarted(task)
            case {"note": text}:
                yield Note(text, is_aside=True)
            case {"job": fields} if (job := listing.job(fields)).count(*ACTIVE):
                yield job
            case {"job": fields}:
                ending.append(listing.job(fields))
            case {"task": fields}:
                ending.append(listing.task(fields))
            case {"failure": fields}:
                ending.append(listing.failure(fields))
    raise pool.closed()


def follow(pool: Connection, job: str, streams: Sequence[str]) -> Iterator[Answer]:
    """With no streams, its progress."""
    route, patience = query(f"GET jobs/{job}/events", **dict.fromkeys(streams, True)), Patience()
    return resumed(lambda: _events(pool, route, patience), patience.goes_on)


def read(pool: Connection, job: str, stream: str) -> Iterator[Answer]:
    """What it has written so far."""
    unfinished = listing.job(listing.get(pool, f"jobs/{job}", limit=0)).count(*ACTIVE)
    route, patience = query(f"GET jobs/{job}/output", stream=stream), Patience(BRIEFLY)
    yield from resumed(lambda: (Output(stream, data) for data in pool.stream(route, patience)), patience.goes_on)
    if unfinished:
        yield Note(f"job {job} has {unfinished:,} unfinished task{'s' * (unfinished > 1)}. For the rest, add --follow")
