"""What jobs see, on a pool whose nodes are on three different bases."""

import json

import pytest

from tests.support.nodes import HELD, IDLE
from tests.support.pools import Pool
from tests.support.servers import certificate
from tests.support.shell import wait_for

AWKWARD = "a 'b' \"c\" $(LOG) $ENV(HOME) $$(Memory) '$'$(DOLLAR) $HOME \\ #x ; é\t\\"
IMAGE = 'my "image" $(LOG) #1'
VARIABLES = {
    "PATH": "/opt/science/bin:/usr/sbin:/usr/bin:/bin",
    "LD_LIBRARY_PATH": "/opt/science/lib",
    "CONDA_PREFIX": "/opt/science",
    "AWKWARD": AWKWARD,
    "API_KEY": "kept back",
    "PRIVATE_VARIABLES": "API_*",
    "OS_IMAGE": IMAGE,
    "_CONDOR_MAX_HISTORY_ROTATIONS": "3",
}


@pytest.fixture(scope="module")
def site():
    with Pool(env=VARIABLES) as pool:
        pool.start("head", base="musl")
        pool.start("submit", base="debian12")
        yield pool.up(base="debian11")


def test_a_job_sees_the_workers_libc_and_python(site):
    job = site["submit"].script("getconf GNU_LIBC_VERSION; python3 -c 'import sys; print(sys.version_info[:2])'")
    assert job.output().splitlines() == ["glibc 2.31", "(3, 9)"]


def test_a_job_that_comes_just_after_another_has_started_is_not_missed(site):
    """It takes two submitters that the schedd knows: a new one wakes it, and the negotiator keeps asking the last."""
    site["submit"].script("true").wait()
    first = site["submit"].script("sleep 300", "nice_user = true").wait_for_start()
    assert site["submit"].script("echo second").output(timeout=60) == "second"  # HTCondor would look after 300 s
    first.remove()


def test_a_sandbox_job_is_told_to_carry_on_and_still_gets_its_common_files(site):
    description = 'executable = /bin/cat\narguments = common\nMY.CommonInputFiles = "common"'
    job = site["submit"].submit(description, {"common": "for all"})
    assert job.output() == "for all"
    assert "Keep calm" in site["submit"].sh("cat $(condor_config_val SHADOW_LOG)")


def test_a_job_of_several_nodes_has_no_lease(site):
    def lease(description):
        job = site["submit"].script("true", f"hold = true\nuniverse = parallel\n{description}")
        (seconds,) = job.each("JobLeaseDuration")
        job.remove()
        return seconds

    assert [lease(f"machine_count = {more}") for more in ("1", "2", "2\njob_lease_duration = 900")] == [
        "480",
        "undefined",
        "undefined",
    ]


def test_jobs_that_fit_no_slot_do_not_hold_up_later_ones(site):
    too_big = site["submit"].script("true", "request_cpus = 99", queue="queue 30")
    assert site["submit"].script("echo ran").output(timeout=60) == "ran"
    assert too_big.each("JobStatus") == [IDLE] * 30
    too_big.remove()


def test_a_system_program_is_the_workers_own_unless_the_job_says_otherwise(site):
    submit = site["submit"]
    assert submit.example("hello", "hello.sub").output("hello.out") == "hello world"
    echo = "executable = /usr/bin/echo\narguments = hello world\noutput = /tmp/echo.out\n"
    # Debian 11 has it only in /bin.
    assert "'/usr/bin/echo'" in submit.submit(echo).wait_for_status(HELD).each("HoldReason")[0]
    assert submit.submit(echo.replace("/usr/bin/echo", "/bin/echo")).output("/tmp/echo.out") == "hello world"
    shipped = submit.submit(echo + "transfer_executable = true").wait()
    assert "GLIBC_2.34' not found" in shipped.read("err")


def test_a_job_has_the_images_environment_a_name_and_a_home(site):
    code = "import getpass, json, os, pathlib; (pathlib.Path.home() / '.rc').touch(); "
    code += "print(json.dumps({**os.environ, 'who': getpass.getuser()}))"
    seen = json.loads(
        site["submit"]
        .submit("executable = see\nenvironment = CONDA_PREFIX=/mine", {"see": f"#!/usr/bin/python3\n{code}"})
        .output()
    )
    assert seen["PATH"] == VARIABLES["PATH"] + ":/opt/htcondor/bin"
    assert (seen["LD_LIBRARY_PATH"], seen["AWKWARD"], seen["CONDA_PREFIX"]) == ("/opt/science/lib", AWKWARD, "/mine")
    assert seen["who"] == seen["USER"] and seen["who"].startswith("slot1_")
    assert not {"API_KEY", "PRIVATE_VARIABLES", "CONDOR_HOST", "NUM_CPUS", "_CONDOR_MAX_HISTORY_ROTATIONS"} & set(seen)
    assert site["submit"].script("echo $HOME", "environment = HOME=/tmp").output() == "/tmp"


def test_su_gives_the_images_environment_and_the_tools(site):
    script = 'printf "%s|%s|%s|" "$CONDA_PREFIX" "$AWKWARD" "$API_KEY"; condor_q >/dev/null && echo "$PATH"'
    said = site["submit"].run("su", "-", "user1", "-c", script, check=True).stdout.strip()
    assert said == f"/opt/science|{AWKWARD}||{VARIABLES['PATH']}:/opt/htcondor/bin"


def test_a_job_that_calls_the_queues_tools_is_told_why_it_cannot(site):
    calls = "condor_submit job.sub; condor_q; condor_submit_dag a.dag; htcondor job status 1"
    job = site["submit"].script(f"{calls}; condor_q -version")
    assert "CondorVersion" in job.output()
    said = job.read("err").splitlines()
    assert len(said) == 4 and all("cannot run in a job" in line and "submit --each" in line for line in said)


def test_the_image_name_stays_text(site):
    assert set(site["head"].sh("condor_status -af OS_Image").splitlines()) == {IMAGE}


def test_root_gets_a_hint(site):
    refused = site["submit"].run("/opt/htcondor/bin/condor_submit", "executable=/bin/true", "-queue", "1")
    assert refused.returncode and "su - user1" in refused.stderr
    assert "su - user1" in site["submit"].run("bash", "-ic", "true").stdout
    assert "su - user1" not in site["submit"].run("/opt/htcondor/bin/condor_submit", "-help", user="user1").stderr


def test_dagman_the_htcondor_command_and_watch_q(site):
    submit = site["submit"]
    files = {
        "step.sub": "executable = /bin/echo\narguments = $(JOB)\noutput = $(JOB).out\nqueue\n",
        "chain.dag": "JOB A step.sub\nJOB B step.sub\nPARENT A CHILD B\n",
    }
    folder = submit.folder(files)
    submit.as_user(f"cd {folder}; condor_submit_dag chain.dag; condor_wait -wait 90 chain.dag.dagman.log")
    assert submit.as_user(f"cd {folder}; cat A.out B.out").split() == ["A", "B"]
    number = submit.as_user(f"cd {folder}; htcondor job submit step.sub 2>&1").split()[1]
    watch = "condor_watch_q -files chain.dag.nodes.log -exit all,done"
    assert "2 completed" in submit.as_user(f"cd {folder}; /usr/bin/script -qec '{watch}' /dev/null")  # on a terminal
    assert f"Job {number}" in submit.as_user(f"htcondor job status {number} 2>&1")


def test_a_parallel_sleep_with_no_transfer_settings(site):
    description = "universe = parallel\nexecutable = /bin/sleep\narguments = 1\nmachine_count = 2\nrequest_cpus = 2\n"
    job = site["submit"].submit(description + "output = /tmp/sleep.out.$(Node)\nlog = /tmp/sleep.log")
    assert job.output("/tmp/sleep.out.0") == ""
    job.sh("ln -s /tmp/sleep.log")
    assert job.hosts() == ["worker1", "worker2"]
    assert site.denials() == []


@pytest.mark.bases
def test_https_input(pool):
    authority = certificate(pool.folder, "head")["certificate"]
    head = pool.start("head", options=[f"--volume={pool.folder}:/tls:ro"])
    trust = {"options": [f"--volume={authority}:/site-ca.pem:ro"], "env": {"SSL_CERT_FILE": "/site-ca.pem"}}
    pool.start("worker", "trusting", base="nolibc", **trust)
    pool.start("worker", "wary", base="centos7")
    submit = pool.up(0)["submit"]
    serve = "import http.server as h, ssl; s = h.HTTPServer(('', 443), h.SimpleHTTPRequestHandler); "
    serve += "c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); c.load_cert_chain('/tls/cert.pem', '/tls/key.pem'); "
    serve += "s.socket = c.wrap_socket(s.socket, server_side=True); s.serve_forever()"
    head.sh(f'mkdir /srv/www; cd /srv/www; echo fetched >data; setsid python3 -c "{serve}" >/dev/null 2>&1 &')
    wait_for("the server", lambda: ":01BB " in head.sh("cat /proc/net/tcp"))

    def fetch_on(machine):
        program = "executable = /opt/htcondor/libexec/busybox\ntransfer_executable = false\narguments = cat data\n"
        return submit.submit(
            f'{program}transfer_input_files = https://head/data\nrequirements = Machine == "{machine}"'
        )

    assert fetch_on("trusting").output() == "fetched"
    assert "certificate" in fetch_on("wary").wait_for_status(HELD).each("HoldReason")[0]
