"""Every role image on every base. `--base IMAGE` runs these on a real one."""

import json

import pytest
import testinfra

from tests.support import bases
from tests.support.images import image
from tests.support.nodes import NODE
from tests.support.pools import Pool
from tests.support.shell import docker

BUSYBOX = "executable = /opt/htcondor/libexec/busybox\ntransfer_executable = false\n"
DAEMONS = {"head": {"collector", "negotiator"}, "submit": {"schedd"}, "worker": {"startd"}}


@pytest.fixture(scope="module")
def site(base):
    with Pool(base) as pool:
        pool.start("head").wait_until_ready()
        pool.start("worker")
        yield pool.up(0)


@pytest.fixture(params=list(DAEMONS))
def role(request):
    return request.param


@pytest.fixture
def host(site, role):
    # testinfra needs a /bin/sh. The node has started without one.
    site[role].sh("[ -e /bin/sh ] || { mkdir -p /bin; ln -s /opt/htcondor/libexec/busybox /bin/sh; }")
    return testinfra.get_host(f"docker://{site[role].container}")


def config(name):
    return json.loads(docker("image", "inspect", name))[0]["Config"]


def test_a_job_and_a_dag_run(site, base):
    job = site["submit"].submit(BUSYBOX + "arguments = \"sh -c 'echo $USER $((6 * 7))'\"")
    assert job.output() == "slot1_1 42"
    assert job.sh("condor_status slot1@worker -af OS_Image") == bases.image(base)
    job.sh("echo 'JOB A job.sub' >one.dag; condor_submit_dag one.dag; condor_wait -wait 90 one.dag.dagman.log")
    assert "EXITING WITH STATUS 0" in job.read("one.dag.dagman.out")


def test_the_role_runs_its_own_daemons_and_starts_quietly(site, host, role):
    programs = host.check_output("/opt/htcondor/libexec/sh -c 'cat /proc/[0-9]*/comm'; true").split()
    assert {name for name in set.union(*DAEMONS.values()) if f"condor_{name}"[:15] in programs} == DAEMONS[role]
    assert host.run(f"{NODE} alive").succeeded and host.check_output(f"{NODE} doctor") == "No problems found."
    assert [line for line in site[role].logs().splitlines() if "ERROR" in line or "WARNING" in line.upper()] == []


def test_keys_are_roots_alone_and_a_bare_exec_finds_the_tools(site, host, role):
    assert host.file("/var/lib/htcondor/run/keys").is_directory
    assert host.check_output("/opt/htcondor/libexec/busybox stat -c '%a %u' /var/lib/htcondor/run/keys") == "700 0"
    assert "slot1@worker" in site[role].run("condor_status", check=True).stdout


def test_every_program_loads(site):
    script = """
        cd /opt/htcondor
        for program in libexec/*; do
            if [ "$(head -c 4 $program | tail -c 3)" = ELF ] && ! [ $program -ef libexec/busybox ]; then
                $PWD/lib/ld.so --list $program
            fi
        done
        """
    loaded = {line.split()[2] for line in site["submit"].sh(script).splitlines() if " => " in line}
    assert len(loaded) > 10 and all(path.startswith("/opt/htcondor/lib/") for path in loaded)
    assert "usage: " in site["submit"].as_user("condor_watch_q -help")
    assert site["submit"].as_user("htcondor ap status 2>&1").splitlines()[1].split()[0] == "submit"


def test_the_image_keeps_the_bases_environment_and_names_itself(base, role):
    theirs, ours = config(bases.image(base)), config(image(role, base))
    assert {line for line in theirs["Env"] or () if not line.startswith(("PATH=", "HOME="))} <= set(ours["Env"])
    assert ours["Entrypoint"] == [NODE] and not ours["Cmd"]
    assert ours["Labels"]["org.opencontainers.image.base.name"] == bases.image(base)
    assert ours["Labels"]["org.opencontainers.image.title"].startswith(f"condorbox {role}")


def test_the_init_image_injects_as_any_uid_and_twice(site, base, tmp_path):
    tmp_path.chmod(0o777)
    for role in ("init", "worker"):
        command = [] if role == "init" else ["inject"]
        site.once(*command, role=role, options=["--user=4321", "--read-only", f"--volume={tmp_path}:/docker-init"])
    mount = f"--volume={tmp_path}/htcondor:/opt/htcondor:ro"
    container = site.start("mini", image=bases.image(base), options=[mount, f"--entrypoint={NODE}"])
    container.wait_until_ready()
    assert container.submit(BUSYBOX + "arguments = echo injected").output() == "injected"
    site.remove("mini")
