"""Invitations as they arrive on another machine, and the folders that are handed out."""

import pytest

from condorbox.pool import access, invitation, options
from condorbox.pool.invitation import Invitation
from condorbox.rules.messages import Problem

GOOD = Invitation("desk.example.org:9700", "lab/image:2", "aa.bb.cc\n")


@pytest.fixture
def folder(tmp_path):
    access.write(tmp_path / "invitation", GOOD.files())
    return tmp_path / "invitation"


def test_one_that_went_through_a_windows_editor_is_the_same(folder):
    for path in folder.iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert invitation.read(folder) == GOOD and "aa.bb" not in repr(GOOD)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("address", "desk $(reboot)", "is not an address"),
        ("address", "0.0.0.0:9618", "is not an address"),
        ("address", "desk:70000", "is not an address"),
        ("address", "LocalHost", "its own container"),
        ("address", "::1", "its own container"),
        ("base", "lab/image\nRUN true", "is malformed"),
        ("token", "aa.bb", "is damaged"),
        ("token", None, "Name the folder that `condorbox invite` wrote"),
    ],
)
def test_a_damaged_one_is_refused(folder, name, text, cause):
    (folder / name).write_text(text) if text else (folder / name).unlink()
    with pytest.raises(Problem, match=cause):
        invitation.read(folder)


def test_only_our_own_files_are_replaced(folder):
    access.write(folder, Invitation("other:1", None, "dd.ee.ff\n").files())
    assert invitation.read(folder).base is None
    (folder / "README.txt").write_text("my notes")
    with pytest.raises(Problem, match="Name another folder"):
        access.write(folder, GOOD.files())
    assert (folder / "README.txt").read_text() == "my notes" and invitation.read(folder).address == "other:1"


def test_a_joined_machine_remembers_its_pool():
    chosen = options.Options(joined=options.Joined("desk:9618", None, "box-1f2e"))
    assert options.load(chosen.dump()) == chosen and chosen.shown()["joined"] == "desk:9618"
