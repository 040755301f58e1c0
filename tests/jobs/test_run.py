"""`run` on the host: the job behaves as the command would have here."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.support.desks import ANN, GO, Host, Inside, lab
from tests.support.sharing import give
from tests.support.shell import docker, run

ODD = [
    "",
    " ",
    "a b",
    "it's",
    '"',
    "$(touch x)",
    "$$(Cpus)",
    "`id`",
    "a\nb\r\n",
    "\\",
    "%41",
    "{}",
    "#",
    "--",
    "\ufeffé漢😀",
]
SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], os.environ['W'], os.environ['N']]))"
WORDS = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=30)


@pytest.fixture(scope="module")
def site():
    with lab("--memory", "2G") as pool:
        yield pool


def test_both_streams_come_apart_and_byte_for_byte_with_the_exit_code(site):
    desk, noise = site.desk(), os.urandom(3_000_000)
    desk.write("noise", noise)
    done = desk("run", "sh", "-c", "cat noise; printf 'cried\\377' >&2; exit 3", status=3, text=False)
    assert (done.stdout, done.stderr) == (noise, b"cried\xff")
    assert "killed by SIGSEGV" in desk("run", "--", "sh", "-c", "kill -SEGV $$", status=139).stderr


def test_output_comes_while_the_job_runs_and_ctrl_c_cancels_it(site):
    desk = site.desk()
    with desk.start("run", "--job-name", "endless", "--", "sh", "-c", f"echo out; echo err >&2; {GO}") as process:
        assert (process.stdout.readline(), process.stderr.readline()) == (b"out\n", b"err\n")
        job = desk.named("endless")
        for number in (signal.SIGINT, signal.SIGTERM):  # an impatient second one
            process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (130, f"condorbox: job {job} is cancelled\n".encode())
    desk.wait_for(job, "cancelled")


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@example(words=ODD, value="".join(ODD))
@given(words=st.lists(WORDS, min_size=20, max_size=40), value=WORDS)
def test_every_word_arrives_as_typed(site, words, value):
    desk = site.desk()
    variables = desk.options()["env"] | {"W": value}
    done = desk("run", f"--env=N={value}", "--", "python3", "-c", SHOW, *words, env=variables)
    assert json.loads(done.stdout) == [words, value, value]


def test_it_has_the_callers_folder_account_variables_umask_and_limits(site):
    desk = site.desk()
    (desk.folder / "odd $(name)\\, ").mkdir()
    (desk.folder / "tools").mkdir()
    desk.write("tools/look", 'echo "$PWD|$(id -u)|$HOME|$SECRET|$(umask)|$(ulimit -n)|$DISPLAY|$JAVA_HOME"; touch made')
    give(desk.folder, ANN)
    before = "PATH=$PATH:$PWD/tools; cd odd*; umask 027; ulimit -Sn 321; export SECRET=hers DISPLAY=:0 JAVA_HOME=/opt/j"
    seen = desk("run", "look", before=before).stdout
    assert seen == f"{desk.folder}/odd $(name)\\, |{ANN}|/var/lib/htcondor/home/ann|hers|0027|321||\n"
    assert next(desk.folder.glob("odd*/made")).stat().st_mode == 0o100640


def test_a_job_for_another_user_gets_only_the_variables_that_are_named(site):
    seen = site.desk("bob")("run", "--env", "TOLD", "sh", "-c", "echo $USER $TOLD $KEPT", before="export TOLD=1 KEPT=2")
    assert seen.stdout == "bob 1\n"


def test_stdin_reaches_the_job_and_an_open_pipe_does_not_keep_it_waiting(site):
    desk, noise = site.desk(), os.urandom(1_000_000)
    assert desk("run", "cat", input=noise, text=False).stdout == noise
    with desk.start("run", "head", "-n", "1", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"first\n")
        assert (process.wait(), process.stdout.read()) == (0, b"first\n")
    desk("run", "--job-name=fed", "false", input="lost", status=1)
    assert "its stdin, which was not kept" in desk("retry", desk.named("fed"), status=1).stderr


@pytest.mark.daily
def test_a_file_as_stdin_keeps_its_position_and_a_closed_stdout_cancels_the_job(site):
    desk = site.desk()
    with desk.write("list", "one\ntwo\n").open("rb", buffering=0) as file:
        assert (file.read(4), desk("run", "cat", stdin=file).stdout, file.read()) == (b"one\n", "two\n", b"two\n")
    with desk.start("run", "--job-name=talker", "sh", "-c", "while echo more; do sleep 0.1; done") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 141
    desk.wait_for(desk.named("talker"), "cancelled")


@pytest.mark.daily
def test_a_job_does_not_take_stdin_that_was_cut_off_for_the_whole(site):
    desk = site.desk()
    with desk.start("run", "--job-name=cut", "cat", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"a part\n")
        assert process.stdout.readline() == b"a part\n"
    assert "stdin was cut off" in desk("wait", desk.named("cut"), status=1).stdout


def environment(desk, name, python, version):
    """A virtualenv with one module, and the line of shell that activates it."""
    folder = desk.folder / name
    (packages := folder / f"lib/python{version}/site-packages").mkdir(parents=True)
    (packages / "only_here.py").write_text("print('from the virtualenv')")
    (folder / "bin").mkdir()
    for link in ("python", "python3"):
        (folder / "bin" / link).symlink_to(python)
    (folder / "pyvenv.cfg").write_text("home = /usr/bin\n")
    return f"export VIRTUAL_ENV={folder} PATH={folder}/bin:$PATH"


def test_an_active_virtualenv_is_used_or_the_run_is_refused(site, tmp_path):
    desk, command = site.desk(), ("run", "--", "python3", "-c", "import only_here")
    usable = environment(desk, "good", "/usr/bin/python3", "3.11")
    assert desk(*command, before=usable).stdout == "from the virtualenv\n"
    assert Host(site.local, desk.folder, "bob")(*command, before=usable).stdout == "from the virtualenv\n"
    refusals = {
        "made for python3.9, and the pool's image has python3.11": environment(desk, "old", "/usr/bin/python3", "3.9"),
        "/opt/own/python, is not in the pool's image": environment(desk, "foreign", "/opt/own/python", "3.11"),
        "it is not in a shared folder": environment(Host(None, tmp_path), "apart", "/usr/bin/python3", "3.11"),
    }
    for cause, activate in refusals.items():
        assert cause in desk(*command, before=activate, status=125).stderr
    ours = f"export VIRTUAL_ENV={sys.prefix} PATH={sys.prefix}/bin:$PATH"
    assert (
        desk("run", "sh", "-c", "command -v python3; echo $VIRTUAL_ENV", before=ours).stdout == "/usr/bin/python3\n\n"
    )


@pytest.mark.daily
def test_an_active_conda_environment_is_used(site):
    desk = site.desk()
    run(
        "micromamba",
        "create",
        "-qy",
        "--always-copy",
        "-p",
        prefix := desk.folder / "env",
        "-c",
        "conda-forge",
        "python=3.12",
    )
    activate = f"export CONDA_PREFIX={prefix} CONDA_DEFAULT_ENV={prefix} PATH={prefix}/bin:$PATH"
    assert desk("run", "python3", "-c", "import sys; print(sys.prefix)", before=activate).stdout == f"{prefix}\n"
    shutil.rmtree(prefix)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--memory", "64G"], "no worker fits this job: --memory 64G is more than any worker has. The most is 1.9G"),
        (["--gpus", "1"], "none has a GPU"),
        (["--image", "example.org/other:v1"], "asks for the image docker://example.org/other:v1, but the workers have"),
        (["--nodes", "5", "--mpi"], "needs 5 nodes, but there are too few workers: they have room for 4"),
    ],
)
def test_a_job_that_no_worker_fits_is_refused(site, arguments, cause):
    said = site.desk()("run", *arguments, "--", "true", status=125).stderr
    assert said.startswith("condorbox: ") and cause in said and said.count("\n") == 1


def test_a_folder_that_is_not_shared_is_refused_with_the_fix(site, tmp_path):
    said = Host(site.local, tmp_path)("run", "true", status=125).stderr
    assert f"condorbox share add . --name {site.local.name}" in said


def test_a_program_that_cannot_start_ends_as_in_a_shell(site):
    desk = site.desk()
    desk.write("saved-on-windows", "#!/bin/sh\r\necho hi\r\n")
    desk.write("unmarked", "#!/bin/sh\n").chmod(0o644)
    job = desk.submit("--each", "-", "--", "{}", input="unmarked\n./saved-on-windows\n./unmarked\n")
    said = desk("wait", job, status=1).stdout
    assert [task["exit_code"] for task in desk.tasks(job)] == [127, 127, 126]
    assert "write ./unmarked" in said and "ends with CRLF" in said and "chmod +x" in said


def test_a_terminal_shows_why_a_job_waits(site):
    desk, (screen, terminal) = site.desk(), pty.openpty()
    first = desk.submit("--cpus", "4", "sh", "-c", GO)
    desk.wait_for(first, "running")
    with desk.start("run", "true", stderr=terminal) as process, open(screen, "rb", buffering=0) as shown:
        os.close(terminal)
        assert b"has not started: it fits a worker, and waits its turn" in shown.readline()
        desk.write("go", "")
        assert process.wait() == 0


def test_in_a_home_it_runs_in_place_and_a_job_that_submits_is_told_why_not(site):
    desk = Inside(site.local.submit, user="ann")
    done = desk("run", "sh", "-c", "echo $PWD $MINE; condorbox jobs", before="export MINE=yes", status=1)
    assert done.stdout == f"{desk.folder} yes\n" and "a job cannot start other jobs" in done.stderr


@pytest.mark.daily
def test_a_job_that_starts_again_does_not_pass_for_one_that_ran_once(site):
    desk = site.desk()
    with desk.start("run", "--job-name=twice", "sh", "-c", f"echo begun; {GO}") as process:
        assert process.stdout.readline() == b"begun\n"
        site.local.submit.sh(f"condor_vacate_job -fast {(job := desk.named('twice'))}")
        assert b"was interrupted, and has started again" in process.stderr.readline()
        desk.write("go", "")
        assert process.wait() == 125 and f"condorbox output {job}".encode() in process.stderr.read()
    assert desk("output", job).stdout == "begun\n"


@pytest.mark.daily
def test_a_job_outlives_the_submit_node_and_run_says_how_to_pick_it_up(site):
    desk = site.desk()
    with desk.start("run", "--job-name=lasting", "sh", "-c", f"echo begun; {GO}; echo ended") as process:
        assert process.stdout.readline() == b"begun\n"
        job = desk.named("lasting")
        docker("restart", site.local.submit.container)
        assert process.wait() == 125 and f"condorbox output {job} --follow".encode() in process.stderr.read()
    site.local.submit.wait_until_ready()
    desk.write("go", "")
    assert desk("output", job, "--follow").stdout == "begun\nended\n"
