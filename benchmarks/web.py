"""The pages with a long history and a long queue, and the web's memory while large files pass through it."""

import itertools
import os
import random
import re
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks import commands
from benchmarks.commands import MANY, OTHER_USER, USER, Ours, Row, at_most
from benchmarks.latency import spread, timed, verdict
from tests.support import browser, web
from tests.support.local import PROGRAM
from tests.support.pools import Pool
from tests.support.shell import docker, run

SWEEPS, TASKS_EACH = 20, 500  # HTCondor has all the tasks of such a sweep in its queue
OPEN_PAGES, REFRESH_SECONDS, LARGE = 50, 3, 2 * 10**9
PAGE_SECONDS, SLOWDOWN, SERVICE_MB = 1, 0.1, 150


def load_times(url: str, link: str, pages: dict[str, str], rounds: int) -> Iterator[Row]:
    """In Chromium, from asking for the page until its content shows."""
    with browser.chromium() as chromium, browser.new_page(chromium) as page:
        page.goto(link)
        browser.expect_user(page, USER)

        def load(path: str) -> None:
            page.goto(url + path, wait_until="commit")
            page.wait_for_function("() => document.querySelector('#content h1')")

        for name, path in pages.items():
            samples = [timed(lambda path=path: load(path)) for _ in range(rounds)]
            yield at_most(f"The page of {name}, s", samples, PAGE_SECONDS, 2)


@contextmanager
def meanwhile(*repeated: Callable[[], float]) -> Iterator[None]:
    """Each function returns the pause before its next call."""
    done = threading.Event()

    def repeat(function: Callable[[], float]) -> None:
        while not done.wait(function()):
            pass

    with ThreadPoolExecutor(len(repeated)) as threads:
        running = [threads.submit(repeat, each) for each in repeated]
        try:
            yield
        finally:
            done.set()
    for each in running:
        each.result()


def slowdown(ours: Ours, api: web.Api, paths: list[str], rounds: int) -> Iterator[Row]:
    """These pages are threads that ask what a page's script asks. So many browsers would take both cores."""

    def page(path: str) -> Callable[[], float]:
        def refresh() -> float:
            api("GET", f"/view{path}".rstrip("/"), headers={"X-Refresh": "1"}, timeout=1200)
            return REFRESH_SECONDS * (0.5 + random.random())

        return refresh

    def new_jobs() -> list[float]:
        return commands.after_a_pause(lambda script: ours.sh(f"cd; {script}", OTHER_USER), "condorbox run true")

    alone, watched = list[float](), list[float]()
    for _ in range(rounds):
        alone += new_jobs() + new_jobs()
        with meanwhile(*map(page, itertools.islice(itertools.cycle(paths), OPEN_PAGES))):
            watched += new_jobs() + new_jobs()
    slower = statistics.mean(watched) / statistics.mean(alone) - 1
    yield ["A new job with no page open, s", spread(alone, 2), ""]
    target = verdict(f"slower by under {SLOWDOWN:.0%}, and on average by {slower:.0%}", slower < SLOWDOWN)
    yield [f"The same with {OPEN_PAGES} pages open, s", spread(watched, 2), target]


def megabytes(container: str) -> float:
    """Of the service, the keeper and its errands. A page of memory that several of them share counts once."""
    kibibytes = 0
    for pid in re.findall(r"^ *([0-9]+) .*entrypoint\.web\.", docker("top", container, "-o", "pid,args"), re.MULTILINE):
        with suppress(OSError):  # an errand may have ended
            kibibytes += sum(map(int, re.findall(r"\nPss: +([0-9]+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    return kibibytes * 1024 / 1e6


def large_files(ours: Ours, api: web.Api) -> Iterator[Row]:
    """From a laptop: a job whose folder has a large file, and one that prints as much."""
    with tempfile.TemporaryDirectory() as work:
        (folder := Path(work, "folder")).mkdir()
        laptop = {"cwd": folder, "env": os.environ | {"XDG_CONFIG_HOME": work}}
        run(PROGRAM, "login", api.url, input=api.token, **laptop)

        def measure(title: str, script: str) -> Iterator[Row]:
            sizes = list[float]()

            def look() -> float:
                sizes.append(megabytes(f"{ours.local.name}-submit"))
                return 0.5

            with meanwhile(look):
                began = time.monotonic()
                assert int(run("bash", "-o", "pipefail", "-c", script, PROGRAM, **laptop).stdout) == LARGE
                yield [f"{title}, s", f"{time.monotonic() - began:.0f}", ""]
            yield [
                "The web server's peak memory meanwhile, MB",
                f"{max(sizes):.0f}",
                verdict("150", max(sizes) < SERVICE_MB),
            ]

        yield from measure("A job that prints 2 GB", f'"$0" run -- head -c {LARGE} /dev/zero | wc -c')
        run("sh", "-c", f"head -c {LARGE} /dev/urandom >large", cwd=folder)
        yield from measure("A job that takes a folder of 2 GB", '"$0" run -- stat -c %s large')


def measure(rounds: int) -> list[Row]:
    port = web.two_free_ports()
    url = f"http://127.0.0.1:{port}"
    with Pool() as pool, commands.our_pool(pool, f"--web={port}") as ours:
        api, other = (web.Api(url, ours.local("token", user).stdout.strip()) for user in (USER, OTHER_USER))
        commands.wait_until_indexed(ours, finished := commands.fill_the_history(ours))
        ours.local("user", "limit", USER, "--cpus", "1")  # which leaves slots for the other user's new jobs
        waiting = [api.submit("sleep", "7200", items=["item"] * TASKS_EACH) for _ in range(SWEEPS)][-1]
        pages = {"the pool": "/", "jobs": "/jobs", "usage": "/usage"}
        pages |= {f"a job of {MANY:,} finished tasks": f"/jobs/{finished}", "a waiting job": f"/jobs/{waiting}"}
        link = f"{url}/#sign-in={api('POST', 'links').json()['secret']}"
        rows = [["", "condorbox", "Target"]]
        parts = large_files(ours, other), load_times(url, link, pages, rounds)
        for row in itertools.chain(*parts, slowdown(ours, api, list(pages.values()), rounds)):
            print(*row, sep=" | ", file=sys.stderr)
            rows.append(row)
    return rows
