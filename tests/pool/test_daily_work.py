"""Jobs and commands from a shared folder, on a pool with one worker."""

import signal
import subprocess

import pytest

from tests.support.local import HEEDING, PROGRAM
from tests.support.pools import Pool
from tests.support.sharing import Visitor
from tests.support.shell import wait_for

SHARE = "/data/lab"
# It offers 2 GB of disk, and its startd never kills a starter that is stuck.
WORKER = {"_CONDOR_DISK": "2000000", "_CONDOR_RESERVED_DISK": "200", "_CONDOR_KILLING_TIMEOUT": "9999"}


@pytest.fixture(scope="module")
def site():
    with Pool("musl", env={"SHARED_DIRS": SHARE, "SUBMIT_USER": "ann:1201"}) as pool:
        folder = pool.owned_folder("lab", 1201)
        share = f"--volume={folder}:{SHARE}"
        pool.start("head", env={"SHARED_DIRS": None, "SUBMIT_USER": None})
        pool.start("worker", options=[share], env=WORKER)
        yield Visitor(pool.up(0, options=[share])["submit"], "ann", 1201, folder, SHARE)


@pytest.mark.parametrize("transfer", ["IF_NEEDED", "YES"], ids=["in-place", "sandbox"])
def test_the_folders_of_the_output_and_error_are_made(site, transfer):
    folder = site.folder({"job.sh": "#!/bin/sh\necho said; echo cried >&2\n"})
    places = "output = no/dir/$(Process).out\nerror = it's/err"
    job = site.submit(
        f"executable = {folder}/job.sh\ninitialdir = {folder}\n{places}\nshould_transfer_files = {transfer}"
    )
    assert job.output(f"{folder}/no/dir/0.out") == "said" and job.read(f'"{folder}/it\'s/err"') == "cried"
    assert job.sh(f"stat -c %U {folder}/no") == "ann"


@pytest.mark.parametrize("factory", ["", "max_materialize = 2"], ids=["plain", "factory"])
def test_jobs_that_run_in_place_do_not_wait_for_each_others_disk(site, factory):
    meet = "#!/bin/sh\ntouch $1; until [ -e 0 ] && [ -e 1 ]; do sleep 0.1; done\n"
    folder = site.folder(
        {"meet": meet, "job.sub": f"executable = meet\narguments = $(Process)\nlog = log\n{factory}\nqueue 2"}
    )
    site.as_user(f"cd {folder}; condor_submit job.sub; condor_wait -wait 60 log")


def test_a_job_that_cannot_start_gives_up_its_slot_at_once(site):
    whole_worker = "request_cpus = 2\n"
    unwritable = site.script("true", whole_worker + "output = job.sh/out")
    assert "as standard output" in unwritable.hold_reason()
    missing = site.submit(whole_worker + "executable = /bin/no-such-program\ntransfer_executable = false")
    assert "Failed to execute" in missing.hold_reason()
    assert site.script("echo ran", whole_worker).output(timeout=60) == "ran"


@pytest.mark.daily
def test_a_signal_to_shell_ends_the_command_and_its_children(local):
    local.first_up("--workers", "1")

    def sleepers():
        return local.submit.sh("grep -las '^sleep.7[7]' /proc/[0-9]*/cmdline || true").split()

    command = [*HEEDING, PROGRAM, "shell", "--name", local.name, "sh", "-c", "sleep 77 & timeout 99 sleep 77; true"]
    for number in (signal.SIGINT, signal.SIGTERM):
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            wait_for("the command", lambda: len(sleepers()) == 2)
            process.send_signal(number)
            assert (process.communicate()[1], process.returncode) == (b"", 128 + number)
        assert sleepers() == []
