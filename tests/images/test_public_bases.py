"""A pool of `up` on the stand-ins of public images. test_roles.py runs each role on them."""

import json
import os

import pytest

from tests.support import bases, gpus, notebooks, public_bases, web
from tests.support.desks import Host
from tests.support.images import image
from tests.support.nodes import NODE
from tests.support.shell import docker

pytestmark = pytest.mark.bases
# The first account of most machines, which Ubuntu's and Jupyter's images have too.
UID = 1000


class Desk(Host):
    """With none of this machine's variables, which would take the place of the image's."""

    def options(self):
        kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTHONPATH", "DOCKER_"))}
        return {"cwd": self.folder, "env": kept | {"PATH": os.defpath}}


@pytest.mark.parametrize(
    ("name_of_base", "user"),
    [*((name, "ann") for name in public_bases.NAMES), ("ubuntu", "ubuntu"), ("base_notebook", "jovyan")],
)
def test_a_job_runs_as_its_owner_with_the_images_variables(local, pool, name_of_base, user):
    image("head", name_of_base)
    share = pool.owned_folder("study", UID)
    local("up", "--base", bases.image(name_of_base), "--internal", "--share", share, "--user", f"{user}:{UID}")
    desk = Desk(local, share)

    done = desk("run", "sh", "-ec", "id -un; id -G; touch result ~/mine; env >variables")
    print(done.stdout)
    assert (done.stdout.split()[0], done.stderr, (share / "result").stat().st_uid) == (user, "", UID)
    theirs = json.loads(docker("image", "inspect", bases.image(name_of_base)))[0]["Config"]["Env"] or ()
    expected = {line for line in theirs if not line.startswith(("PATH=", "HOME=", "NVIDIA_VISIBLE_DEVICES="))}
    assert expected <= set((share / "variables").read_text().splitlines())
    assert desk("shell", "sh", "-lc", "ls ~/mine && condor_q -totals").stderr == ""
    assert "No problems found." in desk("doctor").stdout


@pytest.mark.parametrize("count", [0, 2])
def test_tensorflows_stub_of_the_driver_hides_no_gpu(pool, count):
    """NVIDIA's toolkit mounts the driver among the system's libraries, and renews the loader's cache."""
    driver = f"--volume={gpus.driver(pool.folder)}:/usr/lib/{os.uname().machine}-linux-gnu/libcuda.so.1:ro"
    options = [driver, pool.mount("/root/config/pre-exec.sh", "ldconfig\n")] if count else []
    node = pool.start("mini", base="cuda", options=options).wait_until_ready()
    assert node.sh("condor_status -af TotalGPUs") == str(count) and node.doctor() == "No problems found."


def test_jupyters_start_up_scripts_reach_jobs_and_one_that_fails_stops_nothing(pool):
    failing = pool.mount("/usr/local/bin/before-notebook.d/05failing.sh", "false\n")
    node = pool.start("mini", base="base_notebook", options=[failing]).wait_until_ready()
    plain = ("run", "--rm", "--network=none", bases.image("base_notebook"))
    script = "echo $CONDA_PREFIX $LD_LIBRARY_PATH; command -v python"
    assert node.script(script).output() == node.as_user(script) == docker(*plain, "sh", "-c", script)
    assert "05failing.sh failed with status 1" in node.logs()


def test_root_runs_no_conda_that_is_mounted(pool):
    theirs = pool.file("conda/bin/conda", "#!/bin/sh\ntouch /tmp/ran\n", 0o755).parents[1]
    node = pool.start("mini", base="base_notebook", options=[f"--volume={theirs}:/opt/conda"]).wait_until_ready()
    assert "/opt/conda is a mount" in node.logs() and node.sh("ls /tmp/ran", check=False) == ""
    assert node.as_user("conda; ls /tmp/ran") == "/tmp/ran"


def test_root_does_not_get_the_home_of_the_bases_account(pool):
    node = pool.start("mini", base="base_notebook", env={"SUBMIT_USER": "jovyan"}).wait_until_ready()
    node.as_user("echo 'echo from the bashrc of jovyan' >>~/.bashrc")
    assert "of jovyan" in node.run("su", "-", "jovyan", "-c", "bash -ic true").stdout
    as_root = node.run("bash", "-ic", "echo $HOME").stdout
    assert "of jovyan" not in as_root and as_root.endswith("\n/root\n")


def test_a_node_starts_under_a_uid_that_cannot_enter_the_bases_working_folder(pool):
    node = pool.start("mini", base="base_notebook", options=["--user=4321"]).wait_until_ready()
    assert node.script("id -u").output() == "4321"


def test_a_notebook_starts_in_spite_of_the_bases_own_config(pool):
    share = [f"--volume={pool.owned_folder('work', 1501)}:/work"]
    pool.base, pool.env = "base_notebook", {"SHARED_DIRS": "/work"}
    submit = pool.start("submit", env={"WEB_PORT": "8080", "SUBMIT_USER": "ann:1501"}, options=share)
    pool.start("worker", options=share)
    pool.up(0)
    ann = web.Api(f"https://{submit.address}:8080", submit.run(NODE, "token", "ann").stdout.strip())
    kernel = notebooks.Kernel(notebooks.Guest(notebooks.link(ann, notebooks.start(ann))))
    assert kernel.run("import os; print(os.getcwd(), os.environ['CONDA_PREFIX'])") == "/work /opt/conda"
