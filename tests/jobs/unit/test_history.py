"""The index of the history, beside the history itself."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from entrypoint.jobs.listing import history, history_files


def record(process, more=""):
    ad = f'ClusterId = 7\nProcId = {process}\nOwner = "ann"\nJobStatus = 4\nExitCode = {process % 2}\nQDate = 5\n{more}'
    return f"{ad}*** Offset = 0 ClusterId = 7 ProcId = {process}\n"


@pytest.fixture
def spool(tmp_path, monkeypatch):
    monkeypatch.setattr(history_files, "CURRENT", tmp_path / "history")
    monkeypatch.setattr(history_files.paths, "SPOOL", tmp_path)
    monkeypatch.setattr(history, "INDEX", tmp_path / "index")
    monkeypatch.setattr(history, "CHUNK", 100)
    return tmp_path


def indexed_and_fresh():
    with closing(sqlite3.connect(history.INDEX)) as index:
        indexed = [process for (process,) in index.execute("SELECT process FROM finished ORDER BY 1")]
        return indexed, [each.process for _, batch, _ in history.beyond(history.offsets(index)) for each in batch]


def test_each_job_is_found_once_across_a_rotation_and_a_half_written_record(spool):
    (spool / "history").write_text(record(0) + record(1) + record(2)[:-9])
    history.update(86400)
    assert indexed_and_fresh() == ([0, 1], [])
    (spool / "history").rename(spool / "history.20250101T000000").write_text(record(0) + record(1) + record(2))
    (spool / "history").write_text(record(3, "RequestCpus = 1e999\nTask = \x1b\n"))
    assert indexed_and_fresh() == ([0, 1], [3, 2])
    history.update(86400)
    assert indexed_and_fresh() == ([0, 1, 2, 3], [])


def test_only_old_files_go_and_a_damaged_index_is_made_anew(spool):
    for process, days in enumerate([0, 1, 2, 3, 89, 91]):
        path = spool / (f"history.2025010{process}T000000" if process else "history")
        path.write_text(record(process))
        os.utime(path, (0, time.time() - days * 86400))
    history.INDEX.write_bytes(b"damaged" * 1000)
    history.update(90 * 86400)
    assert indexed_and_fresh() == ([0, 1, 2, 3, 4], [])
    history.update(1)
    assert indexed_and_fresh() == ([0, 1, 2], [])
