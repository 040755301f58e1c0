"""Which files go with a job."""

import os
import sys

import pytest

from condorbox.jobs.archives import FILE, LINK
from condorbox.jobs.caller import pools_folder
from condorbox.remote import choosing
from condorbox.rules.messages import Problem


def chosen(top, names, *excluded):
    for name in names.split():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return " ".join(sorted(each.name for each in choosing.choose(top, excluded).entries if each.kind == FILE))


def test_repositories_environments_caches_keys_and_the_login_stay_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    behind = ".git/HEAD any/pyvenv.cfg c/conda-meta/x s/__pycache__/x .ssh/id_rsa settings/condorbox/login.json"
    os.mkfifo(tmp_path / "pipe")
    assert chosen(tmp_path, f"{behind} .gitignore s/a.py venv/notes") == ".gitignore s/a.py venv/notes"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_ignore_file_is_read_as_git_would(tmp_path, encoding):
    (tmp_path / ".condorboxignore").write_text("*.h5\r\n# all\r\n!small.h5\r\n/raw/\r\n!.git\r\né\r\n.c*", encoding)
    assert chosen(tmp_path, "a/b.h5 small.h5 raw/x a/raw/x .git/HEAD e\u0301") == ".git/HEAD a/raw/x small.h5"


@pytest.mark.parametrize("typed", ["/data", "./data/", " /data ", "{}/data", "data/*"])
def test_exclude_takes_a_folder_however_it_is_typed(tmp_path, typed):
    assert chosen(tmp_path, "data/x src/data/x", typed.format(tmp_path)) == "src/data/x"


def test_a_link_goes_only_if_its_target_does(tmp_path):
    chosen(top := tmp_path / "work", "data/in raw/x ../secret")
    for name, target in {"data/full": top / "data/in", "out": "../secret", "unsent": "raw", "loop": "loop"}.items():
        (top / name).symlink_to(target)
    choice = choosing.choose(top, ["raw"])
    assert [(each.name, each.target) for each in choice.entries if each.kind == LINK] == [("data/full", "in")]
    assert [note.split()[2] for note in choice.notes] == ["loop", "out", "unsent"]


def test_a_home_is_refused_and_so_is_a_folder_above_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    assert chosen(tmp_path / "ann/study", "a.py") == "a.py"
    for top in (tmp_path, tmp_path / "ann"):
        with pytest.raises(Problem, match="your keys"):
            choosing.choose(top, ())


def test_a_folder_over_the_limit_is_refused(tmp_path):
    assert chosen(tmp_path, "large") == "large"
    os.truncate(tmp_path / "large", 10 * 2**30 + 1)
    with pytest.raises(Problem, match=r"more than 10 GiB.*large alone has at least 10 GiB.*--exclude"):
        choosing.choose(tmp_path, ())
    assert choosing.choose(tmp_path, (), lambda entry: entry.name == "large").entries == []


def test_from_windows_a_script_is_a_program(tmp_path, monkeypatch):
    (tmp_path / "go").write_text("#!/bin/sh"), (tmp_path / "notes").write_text("# text")
    monkeypatch.setattr(sys, "platform", "win32")
    assert [each.name for each in choosing.choose(tmp_path, ()).entries if each.is_a_program] == ["go"]


def test_a_tilde_that_the_shell_expanded_means_the_home_on_the_pool(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    typed = ["/home/ann", "/home/ann/a/", "~/a", "/home/ann/shared/a", "/home/anna"]
    meant = ["~", "~/a", "~/a", "/home/ann/shared/a", "/home/anna"]
    assert [pools_folder(each, ["/home/ann/shared"]) for each in typed] == meant
