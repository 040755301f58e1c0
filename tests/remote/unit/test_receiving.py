"""The pool's side: unpacking what a laptop sends, and finding what its job has written."""

import io
import os
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, FOLDER, LINK, Entry
from condorbox.rules.messages import Problem
from entrypoint.jobs.uploads import receiving, updating
from entrypoint.jobs.uploads.upload import Upload
from tests.support.laptops import files
from tests.support.shell import run

STEPS = st.sampled_from(["a", "b", "c", "a", "b", "..", "..", ".", ""])
PATHS = st.lists(STEPS, min_size=1, max_size=4).map("/".join)
ENTRIES = st.builds(
    Entry, PATHS, st.sampled_from([FILE, FOLDER, LINK, LINK]), size=st.just(0), changed=st.just(0), target=PATHS
)


def packed(*entries):
    return b"".join(archives.pack((each, [b"x" * each.size]) for each in entries))


def received(folder, archive, step=700):
    receiving.receive(
        upload := Upload(folder / "key"), (archive[at : at + step] for at in range(0, len(archive), step))
    )
    return upload


GOOD = packed(Entry("d/é" * 40, FILE, 600), Entry("go", FILE, 1, 1e9, True), Entry("d/up", LINK, target="../go"))


def test_a_folder_arrives_with_its_programs_links_and_times(tmp_path):
    upload = received(tmp_path, GOOD)
    assert files(upload.files) == {"d/é" * 40: "x" * 600, "go": "x", "d/up": "-> ../go"}
    assert (facts := (upload.files / "go").stat()).st_mode & 0o100 and facts.st_mtime == 1e9
    assert os.listdir(tmp_path) == ["key"] and upload.changes().entries == []


def test_an_archive_from_tar_itself_is_taken(tmp_path):
    (source := tmp_path / "source/sub").mkdir(parents=True)
    (source / ("n" * 200)).write_text("text")
    run("tar", "-cf", tmp_path / "all.tar", "-C", source.parent, ".")
    assert files(received(tmp_path, (tmp_path / "all.tar").read_bytes()).files) == files(source.parent)


@pytest.mark.parametrize(
    "entries",
    [
        [Entry("../out", FILE)],
        [Entry("/absolute", FILE)],
        [Entry("device", tarfile.CHRTYPE)],
        [Entry("pipe", tarfile.FIFOTYPE)],
        [Entry("hard", tarfile.LNKTYPE, target="../../other")],
        [Entry("link", LINK, target="/")],
        [Entry("a/link", LINK, target="../..")],
        [Entry("a/top", LINK, target=".."), Entry("a/out", LINK, target="top/..")],
        [Entry("a/top", LINK, target=".."), Entry("a/top/out", LINK, target="..")],
        [Entry("twice", FILE), Entry("twice", FILE)],
        [Entry("n" * 300, FILE)],
        [Entry("n" * 100_000, FILE)],
        [Entry("a/" * 101 + "deep", FILE)],
    ],
)
def test_an_unsafe_archive_is_refused_and_leaves_nothing(tmp_path, entries):
    with pytest.raises(Problem):
        received(tmp_path, packed(Entry("first", FILE, 1), *entries))
    assert os.listdir(tmp_path) == []


def test_an_archive_that_is_cut_off_anywhere_leaves_nothing(tmp_path):
    for length in range(0, len(GOOD) - 512, 128):
        with pytest.raises(Problem, match="cut off"):
            received(tmp_path, GOOD[:length])
        assert os.listdir(tmp_path) == []


@given(st.lists(ENTRIES, max_size=4))
def test_no_names_or_links_lead_out_of_the_folder(entries):
    with tempfile.TemporaryDirectory() as name:
        (uploads := Path(name, "a/b/c")).mkdir(parents=True)
        with suppress(Problem):
            received(uploads, packed(*entries))
        for path in files(name):
            assert path == "a/b/c/key/sent.json" or Path(os.path.realpath(Path(name, path))).is_relative_to(
                uploads / "key/files"
            )


@given(
    st.dictionaries(st.sampled_from(["size", "mtime", "path", "GNU.sparse.map", "GNU.sparse.size"]), st.text("-19e,n/"))
)
def test_odd_headers_are_taken_or_refused(headers):
    info = tarfile.TarInfo("file")
    info.pax_headers = headers
    with tempfile.TemporaryDirectory() as name:
        try:
            assert len(files(received(Path(name), info.tobuf() + bytes(2048)).files)) == 1
        except Problem:
            assert os.listdir(name) == []


@given(st.integers(0, len(GOOD) - 1), st.binary(min_size=1, max_size=20))
def test_a_damaged_archive_is_taken_or_refused(at, junk):
    (damaged := io.BytesIO(GOOD)).seek(at)
    damaged.write(junk)
    with tempfile.TemporaryDirectory() as name:
        try:
            assert received(Path(name), damaged.getvalue()).listed.exists()
        except Problem:
            assert os.listdir(name) == []


def test_the_limits_hold_before_the_content_has_come(tmp_path, monkeypatch):
    with pytest.raises(receiving.TooLarge, match="100,000 files and 10 GiB"):
        received(tmp_path, b"".join(archives.pack([(Entry("huge", FILE, 10 * 2**30 + 1), ())])))
    monkeypatch.setattr(receiving, "MOST_FILES", 3)
    with pytest.raises(receiving.TooLarge):
        received(tmp_path, packed(Entry("a/b/c/d", FILE)))
    assert files(received(tmp_path, packed(Entry("a/b/c", FILE))).files) == {"a/b/c": ""}


def test_an_upload_leaves_a_tenth_of_a_small_disk_free(tmp_path):
    run("mount", "-t", "tmpfs", "-o", "size=10M", "small", tmp_path)
    try:
        with pytest.raises(receiving.TooLarge, match="disk is too full"):
            received(tmp_path, packed(*(Entry(str(n), FILE, 2**19) for n in range(19))), 2**18)
        assert len(files(received(tmp_path, packed(Entry("fits", FILE, 8 * 2**20)), 2**18).files)) == 1
    finally:
        run("umount", tmp_path)


def test_results_are_what_the_job_made_or_changed(tmp_path):
    upload = received(tmp_path, packed(*(Entry(name, FILE, 1) for name in ("same", "rewritten", "deleted"))))
    script = """rm deleted; mkdir -p empty env/bin out/__pycache__; touch env/pyvenv.cfg out/__pycache__/a out/closed
        chmod 0 out/closed; mkfifo pipe; ln -s / root; until [ "$(stat -c %z rewritten)" != "$was" ] && [ "$was" ]; do
        was=$(stat -c %z rewritten); printf y >rewritten; touch -r same rewritten; done"""
    run("sh", "-ec", script, cwd=upload.files)
    changes = upload.changes()
    sent = {entry.name: b"".join(content) for entry, content in archives.unpack(upload.packed(changes.entries))}
    assert sent == {"empty": b"", "out": b"", "out/closed": b"", "rewritten": b"y", "root": b""}
    assert changes.environments == ["env"] and upload.changes().version == changes.version
    (upload.files / "rewritten").write_text("more")
    assert upload.changes().version != changes.version
    upload.remove()
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(("is_fetched", "has_ended"), [(False, True), (True, False), (True, True)])
def test_an_update_is_no_result_and_replaces_only_what_is_safe_elsewhere(tmp_path, is_fetched, has_ended):
    upload = received(tmp_path, packed(Entry("data", FILE, 1), Entry("out.csv", FILE, 1)))
    (outside := tmp_path / "outside").mkdir()
    (upload.files / "out.csv").write_text("job"), (upload.files / "sub").symlink_to(outside)
    upload.fetched.write_text(upload.changes().version * is_fetched)
    new, before = dict.fromkeys(["data", "out.csv", "sub/file"], "xx"), files(upload.files)
    archive = packed(*(Entry(name, FILE, 2) for name in new))
    with pytest.raises(Problem, match="cut off"):
        updating.update(upload, [archive[:2048]], "12", has_ended=has_ended)
    assert files(upload.files) == before
    for _ in range(2):  # as after an answer that was lost
        updating.update(upload, [archive], "12", has_ended=has_ended)
    aside = {} if is_fetched and has_ended else {"out.job-12.csv": "job", "sub.job-12": f"-> {outside}"}
    assert files(upload.files) == new | aside and [each.name for each in upload.changes().entries] == list(aside)
    assert files(outside) == {} and sorted(os.listdir(tmp_path)) == ["key", "outside"]
