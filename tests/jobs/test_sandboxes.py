"""The job commands where workers cannot see the caller's files: in mini, and on a joined machine."""

import json
import os
import re

import pytest

from tests.support import gpus, mini, outsiders
from tests.support.desks import GO, Inside
from tests.support.images import image
from tests.support.nodes import SH, UNTIL_GO
from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import wait_for


@pytest.fixture(scope="module")
def site():
    with Pool() as pool:
        driver = f"--volume={gpus.driver(pool.folder)}:/usr/lib/libcuda.so.1:ro"
        yield pool.start(
            "mini", options=[driver], env={"API_KEY": "the pool's", "PRIVATE_VARIABLES": "API_KEY"}
        ).wait_until_ready()


def test_the_job_gets_the_folders_files_and_its_results_come_back(site):
    desk = Inside(site)
    desk.sh("mkdir data; echo 41 >data/in; echo 'mkdir out; expr $(cat data/in) + $ONE >out/sum' >go; chmod +x go")
    desk("run", "./go", before="export ONE=1")
    assert desk.sh("cat out/sum; ls -A").split() == ["42", "data", "go", "out"]


def test_a_homes_hidden_files_stay_behind_and_what_cannot_be_sent_is_refused(site):
    home, desk = Inside(site, "~"), Inside(site)
    home.sh("echo >plain")
    listed = home("run", "ls", "-A").stdout.split()
    assert "plain" in listed and not {".condor", ".condorbox"} & set(listed)
    desk.sh("truncate -s 2G large")
    assert "more than 10,000 files or 1 GiB. Use a shared folder" in desk("run", "true", status=125).stderr
    desk.sh("rm large; ln -s /etc etc")
    assert "etc is a link to a folder" in desk("run", "true", status=125).stderr
    desk.sh("rm etc")


def test_output_is_live_with_no_way_from_the_worker_to_the_submit_nodes_files(site):
    desk, noise = Inside(site), os.urandom(200_000)
    chirp = "condor_chirp fetch /etc/passwd stolen >/dev/null 2>&1 && echo stolen"
    with desk.start(
        "run", "--job-name=live", "sh", "-c", f"cat; echo err >&2; {chirp}; {UNTIL_GO} >&2", stdin=-1
    ) as process:
        process.stdin.write(noise)
        process.stdin.close()
        assert (process.stdout.read(len(noise)), process.stderr.readline()) == (noise, b"err\n")
        job = desk.named("live")
        assert site.sh(f"condor_q {job} -af StreamOut StreamErr WantIOProxy") == "false false undefined"
        assert desk("output", job, text=False).stdout == noise
        site.sh("touch /tmp/go")
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (0, b"", b"mini\n")
    site.sh("rm /tmp/go")


def test_output_that_comes_bit_by_bit_is_passed_on_once(site):
    script = "for n in 1 2 3 4; do echo out $n; echo err $n >&2; until [ -e /tmp/$n ]; do sleep 0.1; done; done"
    with Inside(site).start("run", "sh", "-c", script, text=True) as process:
        for n in range(1, 5):
            assert (process.stdout.readline(), process.stderr.readline()) == (f"out {n}\n", f"err {n}\n")
            site.sh(f"touch /tmp/{n}")
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (0, "", "")


def test_a_job_that_reaches_its_time_limit_gives_back_its_output(site):
    done = Inside(site)("run", "--time", "2s", "sh", "-c", f"echo begun; {GO}", status=125)
    assert done.stdout == "begun\n" and "time limit of 2s. To run it again: condorbox retry" in done.stderr


def test_a_job_has_its_own_gpu_whatever_the_caller_sees(site):
    look, before = ("sh", "-c", "echo $CUDA_VISIBLE_DEVICES"), "export CUDA_VISIBLE_DEVICES=0,1"
    assert Inside(site)("run", "--gpus", "1", *look, before=before).stdout[:12] in ("GPU-a0a0a0a0", "GPU-a1a1a1a1")
    assert Inside(site)("run", *look, before=before).stdout == "10000\n"


@pytest.mark.daily
def test_usage_counts_the_gpu_of_a_workers_first_job(pool):
    libraries = [gpus.driver(pool.folder, part=part) for part in ("libcuda", "libnvidia-ml")]
    node = pool.start("mini", options=[f"--volume={each}:/usr/lib/{each.name}:ro" for each in libraries])
    desk = Inside(node.wait_until_ready())
    job = desk.submit("--gpus=1", "sh", "-c", UNTIL_GO)
    wait_for(
        "a figure",
        lambda: (
            node.sh("cat /var/lib/htcondor/execute/*/htcondor/.update.ad | grep -c GPUsAverage", check=False)
            not in ("", "0")
        ),
    )
    node.sh("touch /tmp/go")
    desk("wait", job)
    (usage,) = json.loads(desk("usage", "--json").stdout)
    assert 0.2 < usage["gpu_used"] / usage["gpu_requested"] < 0.6


def test_root_runs_a_job_as_the_first_user_and_gives_it_none_of_the_nodes_secrets(site):
    assert site.sh("echo $API_KEY") == "the pool's"
    assert site.sh("cd /; condorbox run --env TOLD=yes sh -c 'echo $TOLD $API_KEY' </dev/null") == "yes"


@pytest.mark.daily
def test_from_a_shared_folder_with_no_shared_homes_it_runs_there_with_live_output(pool):
    folder = pool.owned_folder("lab", 1501)
    pool.base, pool.env = "musl", {"SHARED_DIRS": "/lab", "SUBMIT_USER": "ann:1501"}
    desk = Inside(pool.up(1, options=[f"--volume={folder}:/lab"])["submit"], "/lab")
    with desk.start("run", "--env=A=1", "sh", "-c", f"echo $PWD $USER $A; {GO}; cat", stdin=-1) as process:
        assert process.stdout.readline() == b"/lab ann 1\n"
        (folder / "go").touch()
        assert process.communicate(b"fed") == (b"fed", b"") and process.returncode == 0
    assert [path.name for path in folder.iterdir()] == ["go"]


@pytest.mark.bases
@pytest.mark.parametrize("name", ["nolibc", "centos7"])
def test_it_works_on_any_base_and_without_root(pool, name):
    node = pool.start("mini", base=name, options=NON_ROOT).wait_until_ready()
    script = f"echo fed | A=1 condorbox run {SH} -c 'cat; echo $A'; condorbox jobs"
    assert re.fullmatch("fed\n1\nJOB .*\n1 .* succeeded", node.as_user(script))


@pytest.mark.bases
def test_in_the_mini_image_it_runs_in_place(pool):
    node = mini.start(pool, image("minicondor")).wait_until_ready()
    script = "mkdir /tmp/mine; cd /tmp/mine; MINE=yes condorbox run sh -c 'echo $PWD $USER $MINE' </dev/null"
    assert mini.as_submituser(node, script) == "/tmp/mine submituser yes"


@pytest.mark.outages
def test_a_job_waits_for_a_machine_to_join_and_takes_only_named_variables_there(pool):
    pool.base = "musl"
    desk = Inside(outsiders.open_pool(pool)["submit"])
    script = f"echo $TOLD $KEPT; {UNTIL_GO}"
    done = desk("submit", "--cpus", "3", "--env", "TOLD", "sh", "-c", script, before="export TOLD=told KEPT=kept")
    assert "waits for a machine to join" in done.stderr and "only the variables named with --env" in done.stderr
    pool.env["NUM_CPUS"] = "3"
    guest = outsiders.start_guest(pool).wait_until_ready()
    assert wait_for("its output", lambda: desk("output", done.stdout.strip()).stdout) == "told\n"
    sent = guest.sh("cat /var/lib/htcondor/execute/*/scratch/.condor_variables")
    assert "TOLD=told" in sent and "kept" not in sent
    guest.sh("touch /tmp/go")
    assert desk("output", done.stdout.strip(), "--follow").stdout == "told\nguest\n"
