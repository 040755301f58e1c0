"""A reader who types a tutorial's commands into one shell, and compares what they print with the page."""

import doctest
import os
import re
import secrets
import subprocess
from contextlib import contextmanager

from tests.support import web
from tests.support.pools import Pool
from tests.support.sharing import as_docker_user, give, python_in
from tests.support.shell import REPO, condorbox

UID, PORT = 1701, "8443"
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
# Times and sizes, which differ from run to run.
VARYING = re.compile(r"\b\d+(\.\d+)?(s|M| kB)\b")
# The pool gets a name of its own and an internal network, so that the test cannot touch a real pool.
APART = """condorbox() {
    if [ "$1" = up ]; then set -- "$@" --internal; fi
    if [ "$1" = login ] || { [ "$1" = run ] && [ -e ~/.config/condorbox/login.json ]; }; then
        command condorbox "$@"
    else
        CONDORBOX_POOL=$POOL command condorbox "$@"
    fi
}
"""


def steps(tutorial):
    """Each block of commands, with the output that the page shows for it."""
    return STEP.findall((REPO / "docs/tutorials" / tutorial).read_text())


class Reader:
    def __init__(self, shell, home, pool):
        self.shell, self.home, self.pool, self.port = shell, home, pool, str(web.two_free_ports())

    def type(self, commands):
        """Return what they print. The page's port is replaced with a free one."""
        end = secrets.token_hex(8)
        self.shell.stdin.write(f"{{\n{commands.replace(PORT, self.port)}}} </dev/null; echo {end}\n")
        self.shell.stdin.flush()
        printed = ""
        while not printed.endswith(f"{end}\n"):
            line = self.shell.stdout.readline()
            assert line, f"the shell ended after:\n{printed}"
            printed += line
        return printed.removesuffix(f"{end}\n")

    def follow(self, commands, shown):
        printed = self.type(commands)
        ours = {
            f" --name {self.pool}": "",
            self.pool: "condorbox",
            str(self.home): "/home/you",
            f":{self.port}": f":{PORT}",
        }
        as_on_the_page = printed
        for here, there in ours.items():
            as_on_the_page = as_on_the_page.replace(here, there)
        wanted, got = (VARYING.sub("N", text) for text in (shown, as_on_the_page))
        is_same = doctest.OutputChecker().check_output(wanted, got, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert is_same, f"{commands}\nprinted:\n{as_on_the_page}\nbut the page shows:\n{shown}"
        return printed


@contextmanager
def new_home():
    with Pool() as scratch:
        scratch.folder.chmod(0o755)
        yield scratch.owned_folder("you", UID)


@contextmanager
def reader(home):
    """Someone who is not root, and has only Python, Docker and what is in that home."""
    condorbox("build", "--role=head")  # with no registry, making the runtime and the default base takes root
    python, pool = python_in(home), f"cbtest-{secrets.token_hex(4)}"
    variables = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "CONDORBOX_DEBIAN"))}
    variables |= {"HOME": str(give(home, UID)), "USER": "you", "POOL": pool}
    variables |= {"PATH": f"{python.parent}:/usr/local/bin:/usr/bin:/bin"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        with subprocess.Popen([*as_docker_user(UID), "bash"], cwd=home, env=variables, text=True, **pipes) as shell:
            (you := Reader(shell, home, pool)).type(APART)
            yield you
    finally:
        condorbox("down", "--name", pool, "--delete")
