"""Open a link that is a secret in the user's browser."""

import html
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click

from condorbox.rules.private import write_private

PREFIX = "condorbox-link-"
LINK_SECONDS = 600  # after which a sign-in link is worthless
PAGE = """\
<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0;url={link}">
<title>condorbox</title>
<p><a href="{link}">Go on to the pool</a>
"""


def _has_a_desktop() -> bool:
    """With none, an opener would start a text browser. Over SSH, it would open a window on the far machine."""
    if "SSH_CONNECTION" in os.environ:
        return False
    if sys.platform in ("win32", "darwin"):
        return True
    has_a_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_a_display and shutil.which("xdg-open") and "SUDO_UID" not in os.environ)


def _redirecting_file(link: str) -> Path:
    """Every account can read a command line. The browser may need this file after we end, so a later call tidies."""
    for old in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            if old.lstat().st_mtime < time.time() - LINK_SECONDS and not old.is_symlink():
                (old / "open.html").unlink()
                old.rmdir()
    file = Path(tempfile.mkdtemp(prefix=PREFIX), "open.html")
    write_private(file, PAGE.format(link=html.escape(link)).encode())
    return file


def _open(file: Path) -> None:
    if sys.platform == "win32":
        os.startfile(file)
    else:
        opener, nothing = "open" if sys.platform == "darwin" else "xdg-open", subprocess.DEVNULL
        # With no terminal, no text browser can take it over, and Ctrl-C here does not close the browser.
        subprocess.Popen([opener, str(file)], stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)


def show(link: str) -> None:
    """The link is always printed, since a browser in a snap or a Flatpak cannot read the file that leads to it."""
    if sys.stdout.isatty():
        hint = "Open this link in a browser."
        if _has_a_desktop():
            with suppress(OSError):
                _open(_redirecting_file(link))
                hint = "Opening your browser. If the page does not come up, use this link."
        click.echo(f"{hint} It signs you in, and works once within {LINK_SECONDS // 60} minutes:", err=True)
    click.echo(link)
