"""What is typed for a job, and what --help says."""

import io
import os
import re
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condorbox.jobs import caller, values, wire
from condorbox.jobs.model import Needs, Output, Submit
from condorbox.jobs.program import JOB_COMMANDS
from condorbox.rules.messages import Problem
from entrypoint.jobs.starting import shell_scripts
from tests.support.shell import condorbox

ITEM = st.text(st.characters(exclude_characters="\0\r\n\ufeff", exclude_categories=["Cs"]), min_size=1).filter(
    str.strip
)
NO_ENGINE = {"env": os.environ | {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}}


def listed(content):
    return values.listed(io.BytesIO(content), "list.txt")


@given(
    st.lists(ITEM, min_size=1),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\r\n \t\r\n"]),
    st.booleans(),
    st.booleans(),
)
def test_a_list_reads_the_same_however_it_was_saved(items, line_end, mark, last_end):
    assert listed(("\ufeff" * mark + line_end.join(items) + line_end * last_end).encode()) == items


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\nb".encode("utf-16"), "is UTF-16"),
        ("café".encode("cp1252"), "is not UTF-8"),
        (b"\r\n \n", "has no items"),
        (b"a\n" * 100_001, "more than 100,000 items"),
        (b"a" * 5000, "a line of more than 4096"),
    ],
    ids=range(5),
)
def test_a_list_that_cannot_be_used_says_why(content, cause):
    with pytest.raises(Problem, match=f"list.txt .*{cause}"):
        listed(content)


def test_the_usual_spellings():
    assert {values.memory(text) for text in ("8G", "8GB", "8g", "8 GiB", "8192M", "8Gi")} == {8192}
    times = ("90m", "1:30:00", "01:30:00", "1h30m", "1h 30m", "1.5h", "90 min", "5400s", "90 Minutes", "0-1:30:00")
    assert set(map(values.duration, times)) == {5400}
    assert [values.array(text) for text in ("1-3", "1,5..6", "0-10:5", "08-10")] == [
        *(["1", "2", "3"], ["1", "5", "6"], ["0", "5", "10"], ["08", "09", "10"])
    ]
    assert values.since("2d") == pytest.approx(time.time() - 172800, abs=60)
    assert time.localtime(values.since("2025-01-31"))[:4] == (2025, 1, 31, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--memory 8 true", "has no unit. Write 8M or 8G"),
        ("--time 30 true", "has no unit. Write 30s, 30m"),
        ("--time 1:30 true", "Write 1h30m or 1m30s"),
        ("--array 40 true", "Write 1-40 or 40-40"),
        ("--array 1-999999999999 true", "more than 100,000 tasks"),
        ("--each missing.txt true", "No such file"),
        ("--nodes 2 true", "Give --mpi or --torch"),
        ("--mem 8G true", "No such option"),
        ("-c 2 true", "Use: --cpus"),
        ("echo {} --each list", "Put it before"),
        ("--mpi mpirun a.out", "Leave out mpirun"),
        ("--cpus 2", "no command to run"),
        ("true", "cannot reach a Docker engine"),
    ],
)
def test_each_of_runs_own_failures_is_one_line_and_exits_125(arguments, cause):
    done = condorbox("run", *arguments.split(), check=False, **NO_ENGINE)
    assert done.returncode == 125 and re.fullmatch(f"condorbox: .*{cause}.*\n", done.stdout + done.stderr)


def test_help_groups_the_commands_and_each_job_command_has_an_example():
    assert re.search("(?s)To run your work:\n  run .*To look after a pool:\n  up ", condorbox("--help").stdout)
    for name in JOB_COMMANDS:
        assert re.search(f"Examples?:\n +condorbox {name}", condorbox(name, "--help").stdout)


@settings(max_examples=40)
@given(ITEM)
def test_no_item_becomes_part_of_a_script(item):
    script = """printf '%s\\0' {} "a'{}" 'b"{}' "$(printf %s "{}" {})" \\"{} "#{}" # it's {}\nprintf %s {}"""
    command = [word.replace("{}", item) for word in shell_scripts.protected(["sh", "-ec", script], [item])]
    printed = subprocess.check_output(command, env={"CONDORBOX_ITEM": item}).decode()
    assert printed.split("\0") == [item, f"a'{item}", f'b"{item}', item * 2, f'"{item}', f"#{item}", item]


def test_only_a_shells_script_is_rewritten():
    for words in (["bash", "-c", "--"], ["timeout", "5", "/bin/sh", "-Cc"], ["bash", "-eo", "pipefail", "-c"]):
        assert shell_scripts.protected([*words, "ls {}", "{}"], ["a b"]) == [*words, 'ls "${CONDORBOX_ITEM}"', "{}"]
    for words in (["bash", "align.sh", "-c", "conf/{}.yaml"], ["sh", "-c", "{}"], ["wc", "-c", "{}.txt"]):
        assert shell_scripts.protected(words, ["a b"]) == words
    with pytest.raises(Problem, match="cannot be quoted"):
        shell_scripts.protected(["sh", "-c", "cat <<E\n{}\nE"], ["a b"])


def test_a_job_gets_the_variables_that_make_sense_on_a_worker():
    def inside(path):
        return path.replace("/home/ann/lab", "/lab") if path.startswith("/home/ann/lab") else None

    kept = {"TOKEN": "x", "OUT": "/mnt/results", "LANG": "de_DE.UTF-8"}
    left = {"HOME": "/home/ann", "SSH_AUTH_SOCK": "/tmp/a", "SSL_CERT_FILE": "/etc/own.pem", "TMPDIR": "/big"}
    paths = {"PATH": "/home/ann/lab/bin:/usr/bin:/bin:/home/ann/lab/last", "DATA": "/home/ann/lab/data"}
    found = caller.capture("/lab", "ls", kept | left | paths, inside, {}).variables
    assert found == kept | {"PATH": "/lab/bin:$PATH:/lab/last", "DATA": "/lab/data"}


@given(st.lists(st.text()), st.binary())
def test_a_question_and_an_answer_cross_the_wire_whole(words, data):
    who = caller.capture("/\udcff", "ls", {"VIRTUAL_ENV": "/venv", "bytes": "x"}, str, {})
    for message in (Submit(words, Needs(env=dict.fromkeys(words, "")), who, words), Output("output", data)):
        assert repr(wire.decode(wire.encode(message))) == repr(message)
