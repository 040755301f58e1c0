"""The job commands after `login`, over TLS, against a real pool."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import bases, desks, laptops, web
from tests.support.desks import ANN, GO
from tests.support.laptops import Laptop, files
from tests.support.pools import Pool
from tests.support.shell import REPO, docker, pip, run, wait_for

pytestmark = [pytest.mark.web, pytest.mark.filterwarnings("ignore:Unverified HTTPS")]  # of the tests' own calls
UPLOADS = "/var/lib/htcondor/home/ann/.condorbox/uploads"


@pytest.fixture(scope="module")
def site():
    port = web.two_free_ports()
    with desks.lab("--web", f"0.0.0.0:{port}", "--workers=1") as lab:
        site = web.Site(lab, port)
        site.url, site.anns_token = f"https://127.0.0.1:{port}", site.token("ann")
        yield site


@pytest.fixture
def laptop(site, tmp_path):
    (laptop := Laptop(tmp_path / "home")).login(site.url, site.anns_token)
    yield laptop
    assert "a request to the web failed" not in site.local.submit.logs()


@pytest.fixture
def line(site, laptop, tmp_path):
    (certificate := tmp_path / "pool.pem").write_text(site.local.submit.sh("cat /var/lib/htcondor/web/certificate.pem"))
    with laptops.listening(line := laptops.BadLine(site.port), certificate) as port:
        laptop.login(f"https://127.0.0.1:{port}", site.anns_token)
        yield line
    assert not line.cuts


def folder_of(site, job):
    return web.Api(site.url, site.anns_token).get(f"jobs/{job}")["request"]["folder"]


def is_there(site, path):
    return site.local.submit.run("test", "-e", path).returncode == 0


def test_a_client_with_only_python_and_our_wheel_runs_a_sweep_across_a_restart(site, pool):
    run(Path(sys.executable).with_name("pyproject-build"), "--wheel", "--outdir", pool.folder, REPO, cwd=pool.folder)
    pip(pool.folder / "installed", "3.11", *pool.folder.glob("*.whl"))
    script = f"echo began $1; {GO}; mkdir -p out; expr $(cat base) + $1 >out/$1; echo ended $1"
    work = pool.file("work/add.sh", f"#!/bin/sh\n{script}\n", 0o755).parent
    pool.file("work/base", "40")
    options = [f"--volume={pool.folder}/installed:/installed:ro", f"--volume={work}:/work", "--workdir=/work"]
    (network,) = site.local.submit.inspect()["NetworkSettings"]["Networks"]
    where = {"image": bases.image("debian12"), "network": network, "secret": "", "command": ["sleep", "9999"]}
    client = pool.start("laptop", options=options, env={"PYTHONPATH": "/installed", "CONDOR_HOST": None}, **where)
    condorbox = [*client.command(None), "python3", "-S", "-m", "condorbox"]  # with none of the stand-in's packages

    url = f"https://{site.local.name}-submit:9621"
    assert "You are ann" in run(*condorbox, "login", url, input=site.anns_token).stdout
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*condorbox, "run", "--array=1-3", "--job-name=sums", "./add.sh", "{}"], **pipes) as sweep:
        try:
            assert sweep.stdout.readline() == "began 1\n"
            folder = folder_of(site, job := site.lab.desk().named("sums"))
            docker("restart", "--time=30", site.local.submit.container)
            site.local.submit.wait_until_ready()
            site.local.submit.sh(f"touch {folder}/go")
            rest, said = sweep.stdout.read(), sweep.stderr.read()
        except BaseException:
            sweep.kill()
            raise
    assert (sweep.returncode, rest) == (0, "ended 1\nbegan 2\nended 2\nbegan 3\nended 3\n"), said
    assert "Trying again" in said
    assert files(work / "out") == {"1": "41\n", "2": "42\n", "3": "43\n"}
    listed = json.loads(run(*condorbox, "jobs", "--json").stdout)
    assert [each["id"] for each in listed if each["name"] == "sums"] == [job] and not is_there(site, folder)


def test_the_folder_goes_without_secrets_and_the_results_come_back(laptop):
    for name in ("data/é ü,$x\n.txt", ".git/config", "env/pyvenv.cfg", "big.h5", "raw/one"):
        (laptop.folder / name).parent.mkdir(exist_ok=True)
        laptop.write(name, "text")
    laptop.write(".condorboxignore", "\ufeff*.h5\r\n")
    listing = r"find . -type f -print0 | LC_ALL=C sort -z | tr '\0' '\n'"
    laptop.write("go.sh", f'{listing}; echo "$SECRET:$GIVEN"; cat linked/* >copy; ln -s copy last; exit 3')
    (laptop.folder / "linked").symlink_to("data")
    (laptop.folder / "away").symlink_to(laptop.home / ".config")
    before = files(laptop.folder)
    done = laptop("run", "--exclude=raw", "--env=GIVEN", "./go.sh", before="export SECRET=a GIVEN=b", status=3)
    assert done.stdout == "./.condorboxignore\n./data/é ü,$x\n.txt\n./go.sh\n:b\n"
    assert "the link away stays behind" in done.stderr
    assert files(laptop.folder) == before | {"copy": "text", "last": "-> copy"}


def test_a_changed_file_is_kept_and_a_retry_brings_its_results_too(site, laptop):
    for name in ("edited.txt", "plain.txt", "only-here.txt"):
        laptop.write(name, "sent")
    script = "for f in edited plain; do printf job >$f.txt; done; [ -e tried ] && printf again >plain.txt || ! >tried"
    folder = folder_of(site, job := laptop.submit("sh", "-c", script))
    laptop.write("edited.txt", "mine"), laptop.write("only-here.txt", "mine")
    said = laptop("wait", job, status=1, before="cd /").stderr
    assert f"edited.txt has changed here, so the job's is edited.job-{job}.txt" in said and str(laptop.folder) in said
    wanted = {"edited.txt": "mine", f"edited.job-{job}.txt": "job", "only-here.txt": "mine", "tried": ""}
    assert files(laptop.folder) == wanted | {"plain.txt": "job"} and is_there(site, folder)

    assert "2 new or changed files went" in laptop("retry", job).stderr
    assert "2 files came back" in laptop("wait", job).stderr
    assert files(laptop.folder) == wanted | {"plain.txt": "again", "edited.txt": "job"} and not is_there(site, folder)
    assert laptop("wait", job).stderr == "" and not list(laptop.home.glob(".config/condorbox/sent/*"))


def test_a_retry_has_the_mended_files_and_loses_no_result(site, laptop):
    laptop.write("data", "bad"), laptop.write("check", "#!/bin/sh\ngrep good data").chmod(0o644)
    script = "[ -e log ] || printf first >log; ./check && ls . new"
    laptop.wait_for(job := laptop.submit("--exclude=*.h5", "sh", "-c", script), "failed")
    laptop.write("data", "good\n"), laptop.write("log", "mine"), laptop.write("big.h5", ""), laptop.write(".netrc", "")
    (laptop.folder / "check").chmod(0o755), (laptop.folder / "new").mkdir()
    before = files(laptop.folder)
    site.api("bob")("PUT", f"jobs/{job}/upload", 403, data=bytes(1024))
    assert "3 new or changed files went" in laptop("retry", job, before="cd /").stderr
    assert "1 file came back" in laptop("wait", job).stderr
    assert files(laptop.folder) == before | {f"log.job-{job}": "first"}
    assert laptop("output", job).stdout.split() == [
        "good",
        ".:",
        "check",
        "data",
        "log",
        f"log.job-{job}",
        "new",
        "new:",
    ]


def test_without_its_folder_a_job_is_retried_as_it_was_and_fetched_to_a_new_one(site, laptop, tmp_path):
    laptop.wait_for(job := laptop.submit("sh", "-c", "[ -e tried ] && echo 1 >result || ! >tried"), "failed")
    (other := Laptop(tmp_path / "other")).login(site.url, site.anns_token)
    assert f"the new folder job-{job}" in other("wait", job, status=1).stderr
    assert "runs in the copy that was sent" in other("retry", job).stderr
    other("wait", job), laptop("wait", job)
    assert files(other.folder / f"job-{job}") == files(laptop.folder) == {"tried": "", "result": "1\n"}

    job = laptop.submit("touch", "late")
    laptop.folder = laptop.folder.rename(laptop.home / "renamed")
    (laptop.folder / f"job-{job}").mkdir()
    laptop("wait", job)
    assert files(laptop.folder / f"job-{job}-2") == {"late": ""}
    assert "fetched already" in other("wait", job).stderr and not (other.folder / f"job-{job}").exists()


def test_login_at_the_notebooks_port_names_the_right_one(site, laptop):
    said = laptop.login(f"https://127.0.0.1:{site.port + 1}", site.anns_token, status=1).stderr
    assert said.endswith(f"is the notebooks' port. Run: condorbox login {site.url}\n")


def test_only_old_uploads_with_nothing_to_fetch_are_deleted(site, laptop):
    unfetched, waiting, recent = (laptop.submit("sh", "-c", script) for script in ("echo 1 >result", GO, "exit 1"))
    laptop("wait", recent, status=1)
    jobless = web.Api(site.url, site.anns_token)("PUT", f"uploads/{'a' * 16}", data=bytes(1024)).json()["folder"]
    site.local.submit.sh(f"touch -t 202001010000 {UPLOADS}/*")
    assert "would go to" in laptop("run", "--dry-run", "true").stderr
    assert not is_there(site, jobless) and all(is_there(site, folder_of(site, job)) for job in (waiting, recent))
    laptop("cancel", waiting), laptop("wait", unfetched)
    assert files(laptop.folder) == {"result": "1\n"}


def test_a_submit_whose_answer_is_lost_queues_one_job(laptop, line):
    line.cut("PUT /api/v1/uploads/", 0), line.cut("POST /api/v1/jobs ", 0), line.cut("POST /api/v1/jobs ", 30)
    done = laptop("submit", "--job-name=once", "sh", "-c", "echo ran >>log")
    assert [job["id"] for job in laptop.jobs().values() if job["name"] == "once"] == [done.stdout.strip()]
    laptop("wait", done.stdout.strip())
    assert files(laptop.folder) == {"log": "ran\n"}


def test_output_and_results_are_picked_up_again_with_no_byte_twice(laptop, line):
    for after in (400_000, 100_000, 1_300_000):
        line.cut("/events", after), line.cut("/archive", after)
    line.cut("/fetched", 0), line.cut("/output", 500_000)
    done = laptop("run", "--job-name=counts", "sh", "-c", "seq 300000 | tee a b c")
    numbers = "".join(f"{number}\n" for number in range(1, 300_001))
    assert done.stdout == numbers and files(laptop.folder) == dict.fromkeys("abc", numbers)
    assert laptop("output", laptop.named("counts")).stdout == numbers


def test_a_job_runs_in_a_folder_of_the_pools_and_alike_from_the_host(site, laptop):
    host = site.lab.desk()
    laptop.write("mine", ""), host.write("shared", "")
    assert laptop("run", "--folder", host.folder, "sh", "-c", "ls; touch made").stdout == "shared\n"
    assert set(files(laptop.folder)) == {"mine"} and (host.folder / "made").stat().st_uid == ANN
    laptop("run", "--folder", "~", "mkdir", "study")
    for desk, home in ((laptop, laptop.home), (host, Path.home())):
        assert desk("run", "--folder", home / "study", "pwd").stdout == "/var/lib/htcondor/home/ann/study\n"
        assert "the pool has no folder '~/none'" in desk("run", "--folder=~/none", "pwd", status=125).stderr
    assert site.lab.desk()("run", "--folder", host.folder, "ls").stdout == "made\nshared\n"


def test_stdin_goes_to_the_job_and_ctrl_c_cancels_it(laptop):
    data = os.urandom(3_000_000)
    assert laptop("run", "cat", input=data, text=False).stdout == data
    with laptop.start("run", "--job-name=endless", "sh", "-c", f"echo began; {GO}") as running:
        assert running.stdout.readline() == b"began\n"
        running.send_signal(signal.SIGINT)
        status, said = running.wait(), running.stderr.read().decode()
    laptop.wait_for(job := laptop.named("endless"), "cancelled")
    assert status == 130 and said.endswith(f"To fetch what it wrote: condorbox wait {job}\n")


def test_lists_are_those_of_the_host(site, laptop):
    host, bobs = site.lab.desk(), site.lab.desk("bob")
    laptop("wait", job := laptop.submit("--array=0-11", "sh", "-c", "echo why >&2; [ {} != 10 ]"), status=1)
    wait_for("the queue to empty", lambda: not site.local.submit.sh("condor_q -allusers -af ClusterId"))
    for words in (
        ["jobs"],
        ["jobs", "--json"],
        ["jobs", job],
        ["jobs", f"{job}.10", "--json"],
        ["usage"],
        ["wait", job],
    ):
        theirs = host(*words, status=None).stdout.replace(f" --name {site.local.name}", "")
        assert laptop(*words, status=None).stdout == theirs
    bobs("run", "--job-name=private", "false", status=1)
    private = bobs.named("private")
    assert laptop("jobs", "--all-users").stdout.endswith(f"To see what went wrong: condorbox jobs {job}\n")
    assert laptop.jobs("--all-users")[private]["name"] is None and " bob " in laptop("jobs", "--all-users").stdout
    assert "only they may" in laptop("wait", private, status=1).stderr
    assert laptop("web").stdout.startswith(f"{site.url}/#sign-in=")


def test_results_are_for_their_owner_alone(site, laptop):
    laptop.wait_for(job := laptop.submit("touch", "result"), "succeeded")
    ann, bob = web.Api(site.url, site.anns_token), site.api("bob")
    version = {"version": ann.get(f"jobs/{job}/results")["version"]}
    for api, status in ((bob, 403), (ann, 200)):
        api("GET", f"jobs/{job}/results", status), api("GET", f"jobs/{job}/results/archive", status)
        api("POST", f"jobs/{job}/results/fetched", status, json=version)


def test_name_chooses_this_machines_pool_while_logged_in(site, laptop):
    laptop.variables = {name: value for name, value in laptop.variables.items() if name != "DOCKER_HOST"}
    assert f"(in the pool at {site.url})" in laptop("jobs", "9999", status=1).stderr
    assert laptop("jobs", "9999", "--name", site.local.name, status=1).stderr == "condorbox: there is no job 9999\n"


def test_a_terminal_gets_a_progress_bar(site, laptop):
    laptop.write("data", os.urandom(1_000_000))
    ours, theirs = pty.openpty()
    laptop.variables |= {"TERM": "xterm", "COLUMNS": "150"}
    with laptop.start("submit", "true", stderr=theirs) as submit, open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # which is how a terminal ends
            while more := screen.read(4096):
                shown += more
        assert submit.wait() == 0
    assert f"Sending 1 file to {site.url}".encode() in shown and b"976.6/976.6 KiB" in shown


def test_where_workers_lack_the_homes_each_task_gets_a_copy(tmp_path):
    with Pool("musl") as pool:
        submit = pool.start("submit", env={"WEB_PORT": 9621})
        pool.up(workers=1)
        laptop = Laptop(tmp_path)
        laptop.login(f"https://{submit.address}:9621", submit.sh("condorbox-node token user1"))
        laptop.write("base", "40")
        laptop("run", "--array=1-2", "sh", "-c", "mkdir out; expr $(cat base) + {} >out/{}")
        assert files(laptop.folder) == {"base": "40", "out/1": "41\n", "out/2": "42\n"}
        os.truncate(laptop.write("large", ""), 2**30)
        assert "of at most 10,000 files and 1 GiB" in laptop("run", "true", status=125).stderr
        assert "no worker fits" in laptop("run", "--gpus=1", "true", status=125).stderr
