"""A link that is a secret, on its way to a browser. A script stands in for xdg-open."""

import os
import pty
import sys
from pathlib import Path

import pytest

from condorbox import browser
from tests.support.shell import run, wait_for

LINK = "https://lab:8443/jobs?a=1&b=2#sign-in=s3cret"


@pytest.fixture
def show(tmp_path):
    (opener := tmp_path / "xdg-open").write_text(
        f'#!/bin/sh\necho "$@" >{tmp_path}/new; mv {tmp_path}/new {tmp_path}/got'
    )
    opener.chmod(0o755)
    usual = {"PATH": f"{tmp_path}:/usr/bin:/bin", "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}

    def on_a_terminal(redirect="", **variables):
        """Return what the terminal showed."""
        screen, terminal = pty.openpty()
        code = f"from condorbox import browser; browser.show({LINK!r})"
        line = ("sh", "-c", f'exec >{os.ttyname(terminal)} 2>&1; "$@" {redirect}', "sh", sys.executable, "-c", code)
        with open(screen, "rb", 0) as shown, open(terminal, "wb", 0) as end:
            run(*line, env=usual | variables)
            end.write(b"\0")
            return b"".join(iter(lambda: shown.read(1), b"\0")).decode()

    return on_a_terminal


def test_the_browser_gets_a_private_file_and_the_terminal_the_link(show, tmp_path):
    assert LINK in show(DISPLAY=":0")
    wait_for("the opener", (tmp_path / "got").exists, pause=0.02)
    file = Path((tmp_path / "got").read_text().strip())
    assert "s3cret" not in str(file) and f'url={LINK.replace("&", "&amp;")}"' in file.read_text()
    assert [each.stat().st_mode & 0o077 for each in (file, file.parent)] == [0, 0]


@pytest.mark.parametrize(
    "variables", [{}, {"DISPLAY": ":0", "SSH_CONNECTION": "a"}, {"DISPLAY": ":0", "SUDO_UID": "1"}]
)
def test_with_no_desktop_of_the_users_the_link_is_only_printed(show, tmp_path, variables):
    assert LINK in show(**variables) and not list(tmp_path.glob(f"{browser.PREFIX}*"))


def test_a_pipe_gets_the_link_alone(show, tmp_path):
    assert show("| cat", DISPLAY=":0").strip() == LINK and not list(tmp_path.glob(f"{browser.PREFIX}*"))


def test_files_of_expired_links_are_tidied_away(show, tmp_path):
    show(DISPLAY=":0")
    (old,) = tmp_path.glob(f"{browser.PREFIX}*")
    show(DISPLAY=":0")
    os.utime(old, (0, 0))
    show(DISPLAY=":0")
    assert not old.exists() and len(list(tmp_path.glob(f"{browser.PREFIX}*"))) == 2
