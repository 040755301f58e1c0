"""What users of htcondor/mini rely on, in an image made from ours."""

import re

import pytest

from tests.support.images import image
from tests.support.mini import RESULT, RUN_JOB, as_submituser, project, start
from tests.support.pools import Pool
from tests.support.shell import docker, unpack, wait_for

pytestmark = pytest.mark.bases


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """With sudo, an account and config of its own, and a PATH that has forgotten us."""
    context = tmp_path_factory.mktemp("project")
    for package in ("sudo", "libapparmor1"):
        unpack(package, context / "sudo")
    more = """
        COPY sudo/usr /usr
        COPY sudo/etc /etc
        RUN echo 'ALL ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers && chmod 4755 /usr/bin/sudo && \\
            echo 'Defaults secure_path=/sbin:/bin' >>/etc/sudoers && useradd -m ada && \\
            echo 'MEMORY = 777' >>/etc/condor/condor_config && echo 'NUM_CPUS = 3' >/etc/condor/config.d/50-mine
        ENV PATH=/usr/sbin:/usr/bin PROJECT=ours
        """
    with Pool() as pool:
        pool.image = project(image("minicondor"), f"localhost/condorbox-test/{pool.id}", context, more)
        start(pool, pool.image).wait_until_ready()
        yield pool
    docker("rmi", "--no-prune", pool.image)


def test_every_way_to_become_submituser_has_the_tools(site):
    node = site["mini"]
    for become in (["su", "-", "submituser", "-c"], ["su", "submituser", "-c"], ["sudo", "-u", "submituser"]):
        shell = [] if become[0] == "su" else ["sh", "-c"]
        assert node.run(*become, *shell, RUN_JOB, check=True).stdout.strip() == RESULT
    assert node.run("su", "-", "submituser", "-c", "pwd; echo $PROJECT").stdout == "/home/submituser\nours\n"
    assert node.run("condor_q", "-totals", user="submituser").returncode == 0
    assert node.sh("stat -c %U:%G /home /home/submituser /kept").split() == [
        f"{name}:{name}" for name in ("root", "submituser", "condor")
    ]


def test_config_and_logs_are_in_the_usual_places(site):
    node = site["mini"]
    assert as_submituser(node, "condor_status slot1@mini -af TotalMemory TotalSlotCpus") == "777 3"
    assert as_submituser(node, "CONDOR_CONFIG=/etc/condor/condor_config condor_config_val MEMORY") == "777"
    assert "STARTING UP" in as_submituser(node, "cat /var/log/condor/SchedLog")
    assert [line for line in node.logs().splitlines() if re.search("ERROR|WARNING|warning|malformed", line)] == []


@pytest.mark.parametrize("transfer", ["IF_NEEDED", "NO", "YES"])
def test_a_job_runs_as_any_owner_and_what_it_writes_stays(site, transfer):
    script = f"""
        cd $(mktemp -d); echo $PWD
        printf '#!/bin/sh\\necho $(id -un) $HOME $PROJECT >%s/made\\n' $PWD >job.sh; chmod +x job.sh
        condor_submit executable=job.sh log=log should_transfer_files={transfer} -queue 1 >&2
        condor_wait -wait 90 log >&2
        """
    folder = site["mini"].run("sh", "-ec", script, user="ada", check=True).stdout.strip()
    assert site["mini"].sh(f"cat {folder}/made") == "ada /home/ada ours"


def test_a_job_may_remove_its_own_folder(site):
    script = """
        cd $(mktemp -d)
        condor_submit executable=/bin/rmdir arguments=$PWD log=$HOME/removes.log -queue 1 >&2
        cd; condor_wait -wait 90 removes.log >&2; cat removes.log
        """
    events = as_submituser(site["mini"], script)
    assert "return value 0" in events and events.count("Job executing") == 1


def test_no_job_runs_as_root_or_the_daemons_and_no_user_reads_the_key(site):
    node = site["mini"]
    for user in ("root", "condor"):
        done = node.run("sh", "-c", "cd /tmp; condor_submit executable=/bin/true -queue 1", user=user)
        assert done.returncode, done.stdout
    create = ("condor_token_create", "-identity", "condor@mini")
    assert node.run(*create).returncode == 0 and node.run(*create, user="submituser").returncode


@pytest.mark.parametrize(
    "command",
    [
        ["bash", "-x", "/start.sh"],
        ["sh", "-c", "/start.sh & exec sleep infinity"],
        ["/usr/sbin/condor_master", "-f"],
    ],
    ids=" ".join,
)
def test_other_starts(site, pool, command):
    assert as_submituser(start(pool, site.image, *command).wait_until_ready()) == RESULT


def test_start_sh_in_the_background_leaves_a_shell_its_terminal(site, pool):
    # Only built-in commands, since the shell takes its terminal back after any other.
    script = """
        set -m; /start.sh >/dev/null 2>&1 &
        until [ -e /var/log/condor/MasterLog ]; do :; done
        read -ra facts </proc/$$/stat; echo ${facts[4]} ${facts[7]}
        """
    own_group, foreground = pool.once("bash", "-c", script, options=["--tty"], image=site.image).stdout.split()
    assert own_group == foreground


@pytest.mark.parametrize("sudo", [["sudo"], []], ids=["sudo", "as submituser"])
def test_condor_master_returns_and_can_be_run_again(site, pool, sudo):
    """As in a job of GitHub Actions, whose container only waits."""
    node = start(pool, site.image, "infinity", options=["--entrypoint=sleep", "--user=submituser", "--init"])
    assert "takes only -f" in node.run("condor_master", "-pidfile", "x").stderr
    refused = node.run(*sudo, "env", "MEMORY=lots", "condor_master")
    assert refused.returncode == 1 and re.fullmatch("condorbox: MEMORY.*\n", refused.stderr)
    node.run(*sudo, "condor_master", check=True)
    assert as_submituser(node) == RESULT
    assert "started already" in node.run(*sudo, "condor_master", check=True).stderr
    node.run(*sudo, "condor_off", "-master", check=True)
    wait_for("the pool to end", lambda: node.run("pgrep", "-f", "entrypoint").returncode)
    node.run(*sudo, "condor_master", check=True)
    assert as_submituser(node) == RESULT
