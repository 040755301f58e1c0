"""Accounts, shells and files that were there before us."""

import pytest

from tests.support.images import image
from tests.support.nodes import NODE
from tests.support.shell import docker

pytestmark = pytest.mark.bases
LIST = "find . -type d -o -exec stat -c '%N %s %a' {} + | sort; find . -type d | sort"


@pytest.fixture
def lab(repository):
    """An image with an account, whose home has an installation in it."""
    steps = """useradd -m -u 1000 -s /bin/bash ada; cd ~ada; mkdir -p conda/bin conda/conda-meta work
        printf '#!/bin/sh\\necho tool\\n' >conda/bin/tool; chmod +x conda/bin/tool; chown -R ada .
        ln -sf bash /bin/sh""".replace("\n   ", ";")
    dockerfile = f"FROM {image('mini')}\nRUN {steps}\n"
    docker("build", "-q", "--network=none", f"--tag={repository}/lab", "-", input=dockerfile)
    return f"{repository}/lab"


def test_the_home_of_an_account_of_the_base_outlives_the_container(pool, lab):
    def start(name, *options):
        how = {"image": lab, "options": [pool.volume("state"), *options], "env": {"SUBMIT_USER": "ada"}}
        return pool.start("mini", name, secret="", **how).wait_until_ready()

    first = start("first")
    first.as_user("echo one >notes; echo two >work/notes; echo '# three' >>.bashrc")
    assert first.run("su", "-", "ada", "-c", "cat notes; ~/conda/bin/tool; id -u").stdout == "one\ntool\n1000\n"
    job = first.script("echo job", "hold = true")
    pool.remove("first")

    job.node = second = start("second", "--read-only")
    assert second.as_user("cat notes work/notes; tail -n 1 .bashrc; ~/conda/bin/tool") == "one\ntwo\n# three\ntool"
    job.sh(f"condor_status; condor_release {job.id}")
    assert job.output() == "job"
    pool.remove("second")

    mounted = pool.owned_folder("mounted", 1000)
    assert start("third", f"--volume={mounted}:/home/ada").as_user("touch mine; pwd") == "/home/ada"
    assert {path.name for path in mounted.iterdir()} == {"mine", ".condor", ".config"}


def test_a_shell_opens_whatever_variables_bash_keeps_for_itself(pool, lab):
    env = {"UID": "1000", "EUID": "1000", "PPID": "7", "SHELLOPTS": "braceexpand", "ZONE": "here"}
    node = pool.start("mini", image=lab, env=env).wait_until_ready()
    for command in ([NODE, "shell", "printenv", "ZONE"], ["su", "-", "user1", "-c", "printenv ZONE"]):
        done = node.run(*command)
        assert (done.returncode, done.stdout, done.stderr) == (0, "here\n", "")


def test_injecting_over_an_older_copy_leaves_the_runtime_and_the_users_hook(pool):
    def sh(script):
        return pool.once("/bin/sh", "-ec", script, role="init", base="musl", options=[pool.volume("v", "/v")]).stdout

    older = """touch gone config.d/99-gone.conf; mkdir -p old/er; echo older >share/digest
        rm nss; mkdir -p nss/inner; rm -r etc/dask; touch etc/dask
        mkdir /v/theirs; touch /v/theirs/file; rm -r etc/metrics.d; ln -s /v/theirs etc/metrics.d"""
    sh(f"{NODE} inject /v; cd /v/htcondor; {older}; echo mine >condor_init_config.sh; {NODE} inject /v")
    assert sh("cd /v; cat htcondor/condor_init_config.sh; ls theirs") == "mine\nfile\n"
    assert sh(f"cd /v/htcondor; rm condor_init_config.sh; {LIST}") == sh(f"cd /opt/htcondor; {LIST}")
