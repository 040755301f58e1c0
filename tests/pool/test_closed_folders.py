"""`up --share` where the engine's root is not the folder's root: on NFS with root_squash, and with userns-remap."""

import pytest

from tests.support.linux import Linux
from tests.support.nfs import Server
from tests.support.pools import Pool

pytestmark = pytest.mark.nfs
HOME = "/home/lab/alice"


@pytest.fixture(scope="module")
def site():
    """alice has a home of mode 0700 on NFS, and is in one of two projects."""
    with Pool() as pool:
        linux = Linux(pool)
        linux.server, linux.options = Server(linux.machine), linux.ready_for_up()
        linux.machine.sh(f"groupadd -g 3000 genes; useradd -u 1201 -d {HOME} -G docker,genes alice")
        linux.server.folder("lab")
        linux.server.folder("lab/alice", "1201:1201", "700")
        linux.server.folder("lab/alice/work", "1201:1201", "700")
        linux.server.folder("lab/projects")
        linux.server.folder("lab/projects/genes", "0:3000", "770")
        linux.server.folder("lab/projects/stars", "0:3001", "770")
        linux.server.mount("lab", "/home/lab")
        yield linux


def alice(site, *words, folder=f"{HOME}/work", **options):
    return site.machine.condorbox(*words, user="alice", folder=folder, **options)


def refusal(linux, done):
    assert done.returncode == 1 and not linux.docker("ps", "-aq") and not linux.docker("volume", "ls", "-q")
    return done.stderr.splitlines()[-1]


def test_a_folder_below_a_closed_home_is_refused_with_two_fixes_that_work(site):
    up = ("up", *site.options, "--share")
    said = refusal(site, alice(site, *up, ".", check=False))
    assert "root_squash" in said and f"share all of {HOME}" in said and said.endswith(f"chmod o+x {HOME}")

    alice(site, *up, HOME, "--share", "/home/lab/projects")
    alice(site, "run", "--", "touch", "first")
    site.machine.sh(said.rpartition(": ")[2], user="alice")
    alice(site, "share", "add", ".:/work")
    alice(site, "run", "--", "touch", "/work/second")
    assert site.machine.sh(f"stat -c %u {HOME}/work/*", user="alice").split() == ["1201", "1201"]


@pytest.fixture
def projects(site):
    if not site.docker("ps", "-q"):
        alice(site, "up", *site.options, "--share", "/home/lab/projects")
    return "/home/lab/projects"


def test_a_user_has_the_groups_that_they_have_on_this_machine(site, projects):
    script = "touch $0; stat -c %u:%g $0; ls ../stars"
    for command in ("shell", "run"):
        done = alice(site, command, "sh", "-c", script, command, folder=f"{projects}/genes", check=False)
        assert done.stdout == "1201:1201\n" and "Permission denied" in done.stderr


def test_doctor_names_a_server_that_does_not_answer(site, projects):
    with site.server.paused():
        done = site.machine.condorbox("doctor", check=False)
    assert done.returncode == 1 and projects in done.stdout and "does not answer" in done.stdout
    assert site.machine.condorbox("doctor").returncode == 0


def test_with_userns_remap_a_folder_can_be_shared_only_to_be_read(pool):
    linux = Linux(pool, "--userns-remap=default")
    linux.machine.sh("useradd -m -G docker alice; install -d -o alice /srv/data; echo 42 >/srv/data/in")
    up = ("up", *linux.ready_for_up(), "--share")
    assert "userns-remap" in refusal(linux, alice(linux, *up, ".", folder="/srv/data", check=False))
    alice(linux, *up, ".:ro", folder="/srv/data")
    assert alice(linux, "run", "cat", "in", folder="/srv/data").stdout == "42\n"
