"""The laptop's side: results overwrite no work, and stay inside the folder."""

import hashlib
import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, FOLDER, LINK, Entry
from condorbox.remote import landing, saved
from condorbox.rules.messages import Problem
from tests.support.laptops import files


class Folder:
    def __init__(self, path, **sent):
        self.path = path
        self.sent = saved.Sent("", str(path), {k: hashlib.sha256(v.encode()).hexdigest() for k, v in sent.items()})
        self.write(sent)

    def write(self, texts):
        for name, text in texts.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def take(self, entries, system="linux"):
        self.last = landing.Landing(self.sent, "12", system)
        for entry, content in archives.unpack(archives.pack(entries)):
            self.last.take(entry, content)
        return files(self.path)

    def get(self, texts, system="linux"):
        return self.take(((Entry(name, FILE, len(text)), [text.encode()]) for name, text in texts.items()), system)


def test_only_a_file_that_is_as_it_was_sent_is_replaced(tmp_path):
    folder = Folder(tmp_path, plain="sent", edited="sent", touched="sent", deleted="sent")
    folder.write({"edited": "mine", "touched": "mine", "unsent.csv": "mine", "alike": "job"})
    (tmp_path / "deleted").unlink(), (tmp_path / "plain").chmod(0o600)
    results = dict.fromkeys(["plain", "edited", "deleted", "unsent.csv", "alike", "new/file"], "job")
    kept = dict.fromkeys(["edited", "touched", "unsent.csv"], "mine")
    beside = {"edited.job-12": "job", "unsent.job-12.csv": "job"}
    assert folder.get(results | {"touched": "sent"}) == results | kept | beside
    assert folder.last.notes == [
        "edited has changed here, so the job's is edited.job-12",
        "you have a unsent.csv that was not sent, so the job's is unsent.job-12.csv",
    ]
    assert (tmp_path / "plain").stat().st_mode & 0o777 == 0o600


def test_a_later_fetch_replaces_its_own_files_unless_they_were_edited(tmp_path):
    folder = Folder(tmp_path)
    folder.write({"c": "mine"})
    folder.get(dict.fromkeys("abc", "first"))
    folder.write({"b": "mine"})
    assert folder.get(dict.fromkeys("abc", "first")) == {"a": "first", "b": "mine", "c": "mine", "c.job-12": "first"}
    folder.write({"c.job-12": "mine"})
    now = {"a": "second", "b.job-12": "second", "c.job-12-2": "second"}
    assert folder.get(dict.fromkeys("abc", "second")) == now | dict.fromkeys(["b", "c", "c.job-12"], "mine")


def test_a_file_that_is_set_aside_takes_no_others_place(tmp_path):
    folder = Folder(tmp_path, **{"out.job-12": "sent"})
    folder.write({"out": "mine"})
    assert folder.get({"out": "job"}) == {"out": "mine", "out.job-12": "sent", "out.job-12-2": "job"}


def test_a_file_that_is_cut_off_leaves_the_old_one_whole(tmp_path):
    folder = Folder(tmp_path, out="sent")
    with pytest.raises(Problem, match="cut off"):
        folder.take([(Entry("out", FILE, 99_999), [b"a part"])])
    assert files(tmp_path) == {"out": "sent"}


@pytest.mark.parametrize("name", [".git", ".GIT", "sub/.git", ".g\u200cit", "GIT~1", ".hg", "env"])
def test_nothing_is_written_into_a_repository_or_an_environment(tmp_path, name):
    folder = Folder(tmp_path)
    folder.write(mine := {".git/config": "mine", "env/pyvenv.cfg": "mine"})
    got = folder.get({f"{name}/hooks/pre-commit": "job", ".github/notes": "job"})
    assert got == mine | {f"{name}.job-12/hooks/pre-commit": "job", ".github/notes": "job"}


def test_the_stored_login_is_not_written_to(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    saved.folder().mkdir()
    assert Folder(tmp_path).get({"condorbox/login.json": "job"}) == {"condorbox.job-12/login.json": "job"}


STEPS = st.sampled_from(["a", "b", "to-folder", "to-file", "dangling", "mine", "..", "", "C:", "..\\x", "n" * 255])
PATHS = st.lists(STEPS, min_size=1, max_size=3).map("/".join)
ENTRIES = st.builds(
    Entry, PATHS, st.sampled_from([FILE, FILE, FOLDER, LINK]), size=st.just(0), changed=st.just(0), target=PATHS
)


@given(st.lists(ENTRIES, max_size=5))
def test_whatever_a_pool_sends_nothing_is_lost_and_nothing_outside_is_touched(entries):
    with tempfile.TemporaryDirectory() as name:
        Folder(top := Path(name)).write({"outside/file": "theirs", "x/y/work/mine": "mine"})
        for link, target in {"to-folder": "outside", "to-file": "outside/file", "dangling": "outside/new"}.items():
            (top / "x/y/work" / link).symlink_to(top / target)
        before = files(top)
        with suppress(Problem):
            Folder(top / "x/y/work").take((each, ()) for each in entries)
        after = files(top)
        assert before.items() <= after.items() and all(path.startswith("x/y/work/") for path in after.keys() - before)


def test_a_link_is_made_only_if_it_leads_down(tmp_path):
    links = [(Entry(name, LINK, target=target), ()) for name, target in (("a", "d/file"), ("b", "../x"), ("c", "/"))]
    assert (folder := Folder(tmp_path)).take(links) == {"a": "-> d/file"} and len(folder.last.notes) == 2


def test_a_name_that_windows_cannot_have_is_spelt_out(tmp_path):
    got = Folder(tmp_path).get(dict.fromkeys(["C:/a", "..\\b", "12:30.log", "nul.txt", "end.", "null"], ""), "win32")
    assert set(got) == {"C%3A/a", "..%5Cb", "12%3A30.log", "%6Eul.txt", "end%2E", "null"}


@given(
    st.lists(
        st.sampled_from(["..", ".", " ", "\\", ":", "c", "CON", "com1", "$", "\n", "\udcff", "é" * 99]), min_size=1
    )
)
def test_on_windows_any_name_stays_one_ordinary_name(parts):
    spelt = landing.spelt_for("win32", "".join(parts))
    assert (path := PureWindowsPath("D:/work", spelt)).parts == ("D:\\", "work", spelt) and not path.is_reserved()
    assert ":" not in spelt and spelt == spelt.rstrip(". ") and len(spelt.encode()) <= 255
