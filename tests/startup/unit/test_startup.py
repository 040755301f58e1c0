"""Hooks' text, the users' variables, and the files that a base has in a user's home."""

import os
from pathlib import Path

import pytest

from entrypoint.startup import homes, user_setup
from entrypoint.startup.config import hooks
from tests.support.shell import run


def test_a_hooks_own_bytes_stay_and_a_pasted_character_is_warned_of(tmp_path, capsys):
    hook = tmp_path / "hook"
    hook.write_bytes(content := b"# caf\xe9\ntr -d '\r'\n" + 'echo "“a”" # “b”\nexport A=“c”\n'.encode())
    assert os.fsencode(hooks.plain(hook)) == content
    (warning,) = capsys.readouterr().err.splitlines()
    assert f"{hook}, line 4 has the character U+201C" in warning


@pytest.mark.parametrize("shell", [["dash"], ["bash"], ["bash", "--posix"]], ids=" ".join)
def test_a_variable_that_the_shell_keeps_for_itself_does_not_end_it(shell):
    names = ("UID", "EUID", "PPID", "SHELLOPTS", "BASH_VERSINFO", "OPTIND", "RANDOM", "IFS", "BASH_ENV", "LAST")
    script = user_setup.exports(dict.fromkeys(names, "a b"))
    done = run(*shell, "-ec", f'{script}echo "$BASH_ENV" $LAST')
    assert (done.stdout, done.stderr) == ("a b a b\n", "")


@pytest.fixture
def old(tmp_path):
    home = tmp_path / "old"
    for name in (".bashrc", "bin/tool", "mounted/data", "conda/conda-meta/history", "work/model"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("first image")
    (home / "bin/tool").chmod(0o755)
    os.truncate(home / "work/model", homes.LARGEST_COPY + 1)
    return home


@pytest.fixture
def new(tmp_path, old):
    (home := tmp_path / "new").mkdir()
    homes.furnish(old, home, [old / "mounted/data"])
    return home


def test_files_are_copied_but_installations_mounts_and_large_ones_linked(old, new):
    links = {path.relative_to(new): path.readlink() for path in new.rglob("*") if path.is_symlink()}
    assert links == {Path(name): old / name for name in ("conda", "mounted/data", "work/model")}
    assert (new / ".bashrc").read_text() == "first image" and os.access(new / "bin/tool", os.X_OK)


def test_a_new_image_renews_only_what_the_user_has_not_changed(old, new, capsys):
    (new / ".bashrc").write_text("mine")
    for name in (".bashrc", "bin/tool"):
        (old / name).write_text("second image")
    (old / "conda").rename(old / "mamba")
    homes.furnish(old, new, [])
    assert [(new / name).read_text() for name in (".bashrc", "bin/tool")] == ["mine", "second image"]
    assert (new / "mamba").is_symlink() and not os.path.lexists(new / "conda")
    assert capsys.readouterr().err == ""
    homes.furnish(old, new, [old / "bin"])
    assert f"{new}/bin hides" in capsys.readouterr().err
