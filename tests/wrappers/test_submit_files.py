"""Submit files mean what they mean to stock HTCondor, however they were saved."""

import pytest

from tests.support.pools import Pool

ECHO = "executable = /bin/echo\nlog = log\n"
TWO_QUEUES = ECHO + "arguments = one\noutput = one\nqueue\narguments = two\noutput = two\nqueue\n"


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield pool.start("mini", env={"NUM_CPUS": "2"}).wait_until_ready()


def test_transfer_executable_takes_what_stock_htcondor_takes(site):
    """To HTCondor, only a value that starts with F is false."""
    meanings = {"YES": "true", "T": "true", "no": "true", "1": "true", "False": "false", "f": "false"}
    queues = "".join(f"transfer_executable = {value}\nqueue\n" for value in meanings)
    job = site.submit("executable = /bin/echo\nhold = true", queue=queues)
    sent = job.sh("condor_q -constraint 'JobStatus == 5' -af 'TransferExecutable =!= false'; condor_rm -all >&2")
    assert sent.split() == list(meanings.values())


def test_two_queue_lines_give_two_jobs_also_in_a_dag(site):
    plain, dag = (site.folder({"job.sub": TWO_QUEUES, "a.dag": "JOB A job.sub\r\n"}) for _ in range(2))
    site.as_user(f"cd {plain}; condor_submit job.sub; cd {dag}; condor_submit_dag a.dag")
    site.as_user(f"condor_wait -wait 120 {plain}/log; condor_wait -wait 120 {dag}/a.dag.dagman.log")
    assert [site.as_user(f"cd {folder}; cat one two").split() for folder in (plain, dag)] == [["one", "two"]] * 2


def test_a_byte_order_mark_is_named_and_crlf_is_fine(site):
    listed, dag = f"{ECHO}hold = true\narguments = <$(f)>\nqueue f from list.txt\n", "JOB A job.sub\n"

    def submit(files, command="condor_submit job.sub"):
        folder = site.folder({"job.sub": listed, "list.txt": "a\nb\n", "a.dag": dag} | files)
        return site.as_user(
            f"cd {folder}; {command} 2>&1 >/dev/null && condor_q -af Args && condor_rm -all >&2", check=False
        )

    assert submit({"job.sub": listed.replace("\n", "\r\n"), "list.txt": "a\r\nb"}).endswith("<a>\n<b>")
    assert submit({"list.txt": "\ufeffa\nb\n"}).startswith("condorbox: list.txt has a byte-order mark in line 1")
    assert submit({"job.sub": f"\ufeff{listed}"}).startswith("condorbox: job.sub has a byte-order mark")
    assert submit({"a.dag": f"\ufeff{dag}"}, "condor_submit_dag a.dag").startswith("condorbox: a.dag has a byte-order")
    piped = {"job.sub": listed.replace("list.txt", "cat list.txt |"), "list.txt": "\ufeffa\n"}
    assert "has a byte-order mark in it" in submit(piped)


def test_the_tools_that_act_on_a_job_print_no_error(site):
    job = site.script("sleep 300").wait_for_start()
    for command in ("vacate_job {}", "hold {}", "release {}", "reschedule", "rm {}"):
        assert job.sh(f"condor_{command.format(job.id)} 2>&1 >/dev/null") == ""
    assert job.sh("condor_release 999.0 2>&1 || echo failed").endswith("not found\nfailed")


def test_a_job_can_use_the_queue_of_its_own_node(site):
    job = site.script("/opt/htcondor/bin/condor_q -af JobUniverse", "universe = local")
    assert "12" in job.output().split()
