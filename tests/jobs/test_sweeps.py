"""Sweeps and their failures, through `submit`, `jobs`, `output`, `wait`, `retry`, `cancel` and `usage`."""

import json
import re

import pytest

from tests.support.desks import GO, Inside, lab
from tests.support.local import PROGRAM
from tests.support.shell import run, wait_for

WORK = """#!/usr/bin/python3
import os, sys, time
item = sys.argv[1]
assert item == os.environ["CONDORBOX_ITEM"]
open("starts", "a").write(item + "\\n")
print("on", item, flush=True)
if not os.path.exists("mended"):
    item == "raises" and {}["no such key"]
    item == "exits" and sys.exit(3)
    item == "crashes" and os.kill(os.getpid(), 11)
    item == "dawdles" and time.sleep(600)
if item == "hogs":
    held = b"x" * 300 * 2**20
    os.path.exists("mended") or time.sleep(600)
"""


@pytest.fixture(scope="module")
def site():
    with lab("--memory", "2G") as pool:
        yield pool


def test_a_sweeps_failures_are_plain_and_retry_runs_only_those(site):
    desk, bad = site.desk(), ["raises", "exits", "crashes", "hogs", "dawdles"]
    items = [*bad, *(f"s{number}" for number in range(35))]
    desk.write("work.py", WORK)
    desk.write("items.txt", "\ufeff" + "\r\n\r\n".join(items))
    job = desk.submit("--each", "items.txt", "--memory", "100M", "--time", "15s", "--", "./work.py", "{}")
    assert f"Job {job}, work.py: 35 succeeded, 4 failed, 1 held" in desk("wait", job, status=1).stdout

    tasks = desk.tasks(job)
    assert [task["item"] for task in tasks] == items and [task["id"] for task in tasks[:2]] == [f"{job}.0", f"{job}.1"]
    assert [(task["state"], task["exit_code"], task["signal"]) for task in tasks[:6]] == [
        *[("failed", 1, None), ("failed", 3, None), ("failed", None, "SIGSEGV")],
        *[("held", None, None), ("failed", None, None), ("succeeded", 0, None)],
    ]
    assert re.search(rf"(?m)^{job} +work.py .* 35 succeeded, 4 failed, 1 held$", desk("jobs").stdout)
    shown = desk("jobs", job, "--failed").stdout
    for phrase in ("KeyError: 'no such key'", "(exits) failed: exit code 3", "(crashes) failed: killed by SIGSEGV"):
        assert phrase in shown
    assert "of memory, with 100M requested" in shown and "time limit of 15s" in shown and "s34" not in shown
    assert re.search(rf"condorbox retry {job} --memory \w+ --time 30s --name {site.local.name}", shown)
    assert "Traceback" in desk("output", f"{job}.0", "--stderr").stdout
    assert desk("output", f"{job}.3").stdout == "on hogs\n"
    held = r"is held: it was stopped at \w+ of memory, with \w+ requested, and may need more than that\. "
    assert re.search(rf"{held}.*condorbox jobs --failed --name {site.local.name}", site.local("status").stdout)
    failed = site.local.status()["failed"]["ann"]
    assert failed >= 4 and f"{failed} of ann's tasks failed" in site.local("doctor", check=False).stdout

    desk.write("mended", "")
    assert desk("retry", job, "--memory", "400MB").stdout == f"{job}\n"
    assert "40 succeeded" in desk("wait", job).stdout
    assert sorted((desk.folder / "starts").read_text().split()) == sorted(items + bad)
    assert desk("output", job).stdout == "".join(f"on {item}\n" for item in items)
    assert site.local.status()["failed"].get("ann", 0) == failed - 4
    assert "no failed or held task" in desk("retry", job, status=1).stderr


def test_an_item_is_text_even_in_a_shells_script(site):
    desk, items = site.desk(), ["$(touch hacked)", 'it\'s "x"; *', " a, b ", "$(Process) \\ # é", "\x1b[2J"]
    script = "printf '%s|' {} \"<{}>\" '<{}>' \"$(printf %s {})\"; echo; exit 1"
    job = desk.submit("--each=-", '--job-name=$(x) "é"', "sh", "-c", script, input="\n".join(items))
    assert "\x1b" not in desk("wait", job, status=1).stdout + desk("jobs", job).stdout
    assert desk("output", job).stdout.split("\n")[:-1] == [f"{each}|<{each}>|<{each}>|{each}|" for each in items]
    assert [task["item"] for task in desk.tasks(job)] == items and not list(desk.folder.iterdir())
    assert desk.jobs()[job]["name"] == '$(x) "é"'


def test_a_short_spike_is_measured_and_a_job_that_asked_for_too_much_is_told(site):
    desk, spike = site.desk(), "import time\nb'x' * 200 * 2**20\nwhile time.process_time() < 0.5: pass"
    job = desk.submit("--memory", "1500M", "python3", "-c", spike)
    assert re.search("asked for 1.5G of memory, and used at most 2..M. .*--memory 384M", desk("wait", job).stdout)
    (task,) = desk.tasks(job)
    assert 195 <= task["peak_memory"] <= 230 and 0.45 <= task["cpu_seconds"] < 1.5
    (used,) = (each for each in json.loads(desk("usage", "--json").stdout) if each["user"] == "ann")
    assert used["cpu_used"] >= 0.45 / 3600 and 0 < used["memory_used"] < used["memory_requested"]
    assert re.search(r"(?m)^ann +\d+ +[\d.]+ of [\d.]+", desk("usage", "--since", "1h").stdout)


def test_jobs_from_condor_submit_and_dagman_are_listed_and_a_held_one_can_be_retried(site):
    desk, visitor = site.desk("bob"), Inside(site.local.submit, user="bob")
    desk.write("a.sub", b"executable = /bin/ls\narguments = /nothing\nerror = err\nqueue 2\n")
    latin1 = b"batch_name = caf\xe9\n"
    desk.write("b.sub", latin1 + b"executable = /bin/pwd\noutput = $(Cluster).out\nhold = $(held:false)\nqueue\n")
    desk.write("flow.dag", "JOB greet b.sub\n")
    script = "condor_submit -terse a.sub; condor_submit -terse held=true b.sub; condor_submit_dag flow.dag"
    failing, held = re.findall(r"(?m)^(\d+)\.0", visitor.sh(script, desk.folder))
    assert "No such file or directory" in desk("wait", failing, status=1).stdout
    assert "was not made by condorbox" in desk("retry", failing, status=1).stderr
    desk("wait", desk("retry", held, "--memory", "200M").stdout.strip())
    assert desk("output", held).stdout == f"{desk.folder}\n"
    desk("wait", int(held) + 1)
    listed = desk("jobs").stdout
    assert re.search(rf"(?m)^{failing} +ls .* 2 failed$", listed) and re.search(r"\S+ greet .* succeeded", listed)


def test_a_script_from_slurm_finds_its_number(site):
    printed = site.desk()("run", "--array", "7-8", "sh", "-c", "echo $SLURM_ARRAY_TASK_ID").stdout
    assert sorted(printed.split()) == ["7", "8"]


def test_one_user_cannot_read_cancel_or_retry_anothers_job(site):
    ann, bob = site.desk(), Inside(site.local.submit, user="bob")
    script = f"echo $TOKEN; echo $TOKEN >&2; [ {{}} = 1 ] && exit 1; {GO}"
    job = ann.submit("--array", "1-2", "--env", "TOKEN", "sh", "-c", script, before="export TOKEN=hf_secret")
    ann.wait_for(job, "failed", "running")
    for command in ("output", "cancel", "retry"):
        assert f"job {job} is ann's" in bob(command, job, status=1).stderr
    assert job not in bob.jobs() and bob.jobs("--all-users")[job]["user"] == "ann"
    assert "hf_secret" in ann("jobs", job).stdout and "hf_secret" not in bob("jobs", job).stdout

    folder = ann.tasks(job)[0]["output"].rpartition("/")[0]
    look = f"""exec 2>&1; set +e; condor_q -all -long; condor_history -long; condor_rm {job}; condor_tail {job}.1
        condor_q -all -af ProcId -constraint 'regexp("hf_" "secret", Environment)'
        grep -rah hf_secre[t] {folder} /var/lib/htcondor/spool /var/lib/htcondor/log /var/lib/htcondor/*.sqlite; true"""
    assert "hf_secret" in Inside(site.local.submit, user="ann").sh(f"grep -rah hf_secre[t] {folder}")
    assert "TaskFolder" in (seen := bob.sh(look)) and "hf_secret" not in seen
    ann.wait_for(job, "failed", "running")
    ann("cancel", f"{job}.1")
    ann.wait_for(job, "failed", "cancelled")
    assert ann("output", f"{job}.0").stdout == "hf_secret\n" and ann("retry", job).stdout == f"{job}\n"


@pytest.mark.daily
def test_the_largest_sweep_is_queued_a_part_at_a_time_and_can_be_cancelled(site):
    desk = site.desk()
    job = desk.submit("--array", "1-100000", "sh", "-c", GO)
    wait_for("its start", lambda: desk.jobs()[job]["tasks"]["running"] == 4)
    assert desk.jobs()[job]["tasks"]["waiting"] == 99_996 == site.local.status()["jobs"]["idle"]
    assert int(site.local.submit.sh(f"condor_q {job} -af ProcId | wc -l")) < 600
    assert [(task["item"], task["state"]) for task in desk.tasks(f"{job}.99999")] == [("100000", "waiting")]
    desk("cancel", job)
    assert "100,000 cancelled" in desk("wait", job, status=1).stdout


@pytest.mark.daily
@pytest.mark.timeout(1800)
def test_a_sweep_that_is_queued_in_parts_runs_whole_and_is_retried_in_parts(site):
    """Beside four other tests, two cores run only about two tasks a second."""
    desk = site.desk()
    job = desk.submit("--array", "1-620", "sh", "-c", "echo {}; [ -e mended ] || [ {} -le 100 ]")
    assert "100 succeeded, 520 failed" in desk("wait", job, status=1, timeout=900).stdout
    desk.write("mended", "")
    desk("retry", job)
    assert desk.jobs()[job]["tasks"]["failed"] == 0
    assert desk("output", job, "--follow", timeout=900).stdout.split() == [str(number) for number in range(1, 621)]
    wait_for("the index", lambda: site.local.submit.sh("ls /var/lib/htcondor/*.sqlite", check=False))
    assert "620 succeeded" in desk("wait", job).stdout


@pytest.mark.daily
def test_a_sweep_pauses_while_too_many_tasks_are_held_and_retry_takes_it_up(site):
    desk = site.desk()
    job = desk.submit("--array", "1-510", "--cpus", "4", "sh", "-c", GO)
    while int(site.local.submit.sh(f"condor_q {job} -af JobStatus | grep 5 | wc -l")) < 500:
        site.local.submit.sh(f"condor_hold -constraint 'ClusterId == {job} && ProcId >= 0'", check=False)
    assert "510 held" in desk("wait", job, status=1).stdout and "sweep is paused" in desk.tasks(job)[-1]["reason"]
    desk("retry", job, "--cpus", "1")
    wait_for("four at once", lambda: desk.jobs()[job]["tasks"]["running"] == 4)
    assert desk.jobs()[job]["tasks"]["waiting"] == 506 and not site.local.submit.sh(f"condor_q {job} -af ProcId")
    desk("cancel", job)
    desk("wait", job, status=1)


def test_a_dry_run_queues_nothing_shows_no_variable_and_can_be_submitted(site):
    desk = site.desk()
    before, arguments = desk.jobs(), ("--dry-run", "--memory=1GB", "--time=1:30:00", "--array=7-8", "--env=A=hidden")
    description = desk.submit(*arguments, "touch", "made {}")
    assert "request_memory = 1024\n" in description and "5400" in description and "hidden" not in description
    assert desk.jobs().keys() == before.keys()
    desk.write("job.sub", description)
    job = Inside(site.local.submit, user="ann").sh("condor_submit -terse job.sub", desk.folder).partition(".")[0]
    desk("wait", job)
    assert sorted(path.name for path in desk.folder.glob("made*")) == ["made 7", "made 8"]


def test_tab_completes_commands_options_and_jobs(site):
    def offered(line, program=PROGRAM.parent, through=()):
        script = f"""PATH={program}:$PATH; eval "$(_CONDORBOX_COMPLETE=bash_source condorbox)"
            COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _condorbox_completion condorbox
            echo "${{COMPREPLY[@]}}" """
        return run(*through, "bash", "-c", script).stdout.split()

    job = site.desk().submit("true")
    assert sorted(offered("condorbox re")) == ["release", "repair", "restore", "retry", "revoke"]
    assert offered("condorbox run --mem") == ["--memory"]
    assert job in offered(f"condorbox wait --name {site.local.name} ''")
    assert job in offered("condorbox output ''", "/opt/htcondor/bin", Inside(site.local.submit).shell)
