"""What a job makes is there afterwards, on a pool whose workers do not have the homes."""

import shlex

import pytest

from tests.support.nodes import UNTIL_GO
from tests.support.pools import Pool
from tests.support.sharing import Visitor
from tests.support.shell import wait_for

daily = pytest.mark.daily
ALICE = 1201
MAKE = "mkdir -p results/empty; echo 42 >results/r; echo top >a"
HOG = "import sys\nprint('said', flush=True)\nprint('warned', file=sys.stderr, flush=True)\nopen('part', 'w')\n"
HOG += "block = b'x' * (400 << 20)\ntime.sleep(300)"


@pytest.fixture(scope="module")
def site():
    variables = {"SHARED_DIRS": "/work", "SUBMIT_USER": f"alice:{ALICE}", "NUM_CPUS": "4"}
    with Pool(env=variables | {"_CONDOR_POLLING_INTERVAL": "1"}) as pool:
        pool.work = pool.owned_folder("work", ALICE)
        yield pool.up(1, options=[f"--volume={pool.work}:/work"])


@pytest.fixture
def home(site):
    return site["submit"]


@pytest.fixture
def shared(site):
    return Visitor(site["submit"], "alice", ALICE, site.work, "/work")


def made(job):
    """What its folder has, less what was submitted."""
    assert job.wait().history("ExitCode") == ["0"]
    return set(job.sh("find . -mindepth 1 | cut -c3-").splitlines()) - {
        "job.sub",
        "job.sh",
        "job.py",
        "out",
        "err",
        "log",
    }


def test_new_folders_come_back_unless_the_job_chose_otherwise(home, shared):
    remapped = 'transfer_output_remaps = "a = b"'
    jobs = [home.script(MAKE), shared.script(MAKE, remapped), home.script(MAKE, "should_transfer_files = YES")]
    jobs += [home.script(MAKE, "transfer_output_files = results/r")]
    folder = {"results", "results/empty", "results/r"}
    assert list(map(made, jobs)) == [{*folder, "a"}, {*folder, "b"}, {"a"}, {"r"}]
    assert jobs[0].read("results/r") == jobs[1].read("results/r") == "42"


def test_a_changed_input_comes_back_and_an_unchanged_one_spares_an_edit(site, home):
    body = f"echo B >data/deep/changed; mv data/renamed data/new; chmod +x top data/kept; touch /tmp/began; {UNTIL_GO}"
    job = home.script(body, "transfer_input_files = data, top\nhold = true")
    job.sh("mkdir -p data/deep; echo A | tee top data/kept data/renamed data/deep/changed; condor_release alice")
    wait_for("its start", lambda: site["worker1"].sh("ls /tmp/began", check=False))
    job.sh("echo edited | tee top data/kept")
    site["worker1"].sh("touch /tmp/go")
    assert job.output("top data/kept data/new data/deep/changed").split() == ["edited", "edited", "A", "B"]


def test_a_write_to_the_home_comes_back_or_fails(home, shared):
    write = "echo 42 >~/result.txt && mkdir -p $XDG_CACHE_HOME/model"
    sandboxed, in_place = home.script(write), shared.script(write)
    assert made(sandboxed) == {"result.txt"}
    assert in_place.wait().history("ExitCode") != ["0"] and "Permission denied" in in_place.read("err")
    assert shared.script("mkdir -p $XDG_CACHE_HOME/model").output() == ""


def test_output_outside_a_shared_folder_lasts_or_is_refused(home, shared):
    in_the_home = "should_transfer_files = NO\noutput = /var/lib/htcondor/home/alice/kept.$(Cluster)"
    job = shared.script("pwd; touch here", in_the_home)
    assert made(job) == {"here"} and job.read(f"~/kept.{job.id}") == job.folder
    for lost in ("output = /tmp/x.out", "error = ../tmp/x", 'transfer_output_remaps = "a = /var/tmp/a"'):
        assert "would go to a temporary folder" in shared.refusal(lost, "/work") and shared.refusal(lost) == ""
    assert shared.refusal("log = /tmp/x.log\noutput = tmp/x", "/work") == ""
    shared.as_user("condor_rm -constraint 'JobStatus == 5'")


def test_a_job_that_is_held_for_memory_gives_its_output_and_error(home):
    choices = ("", "should_transfer_files = YES", "transfer_output_files = part, never")
    for job in [home.python(HOG, f"request_memory = 128\n{each}") for each in choices]:
        assert "far more memory" in job.hold_reason()
        assert (job.read("out"), job.read("err")) == ("said", "warned")
        assert job.sh("ls -A").split() == ["err", "job.py", "job.sub", "log", "out"]
        job.remove()
    wait_for("their slots", lambda: "slot1_" not in home.as_user("condor_status -af Name"), 60)


@daily
def test_odd_files_come_back_and_temporary_ones_do_not(home):
    body = """
        mkdir 'a, b'; echo x >'a, b/é "q"'; ln -s 'a, b/é "q"' link; ln -s /etc folder-link; ln -s gone dangling
        mkfifo pipe; echo x >$(mktemp -d)/big; mkdir tmp_results; echo old >old; touch -d 2001-01-01 old
        """
    job = home.script(body)
    assert made(job) == {"a, b", 'a, b/é "q"', "link", "tmp_results", "old"} and job.read("link") == "x"
    assert "folder-link" in job.read("err") and "dangling" in job.read("err")


@daily
def test_results_that_cannot_be_read_hold_the_job(home):
    job = home.script("mkdir closed; echo 42 >closed/r; chmod 0 closed")
    assert "could not be gathered" in home.diagnosis(f"job {job.id}.0 is held")
    assert "closed" in job.read("err")
    job.remove()


@daily
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("preserve_relative_paths = true", {"results", "results/empty", "results/r", "a"}),
        ("preserve_relative_paths = true\ntransfer_output_files = results/r", {"results", "results/r"}),
        ('transfer_output_files = ""', set()),
        ("when_to_transfer_output = ON_EXIT_OR_EVICT", {"a"}),
        ("when_to_transfer_output = ON_SUCCESS", {"results", "results/empty", "results/r", "a"}),
        ('transfer_output_remaps = "results/r = s"', {"results", "results/empty", "s", "a"}),
        ("error = out", {"results", "results/empty", "results/r", "a"}),
        ("stream_output = true", {"results", "results/empty", "results/r", "a"}),
        ("universe = parallel\nmachine_count = 1", {"results", "results/empty", "results/r", "a"}),
    ],
)
def test_htcondors_commands_for_output_keep_their_meaning(home, description, expected):
    job = home.script(f"{MAKE}; echo said", description)
    assert made(job) == expected and job.read() == "said"


@daily
def test_a_result_can_go_to_a_url(home):
    server = """if True:
        import http.server
        class Put(http.server.BaseHTTPRequestHandler):
            def do_PUT(self):
                open("/tmp/put", "wb").write(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200), self.end_headers()
        http.server.HTTPServer(("", 8000), Put).handle_request()
        """
    home.sh(f"setsid python3 -c {shlex.quote(server)} >/dev/null 2>&1 &")
    wait_for("the server", lambda: ":1F40 " in home.sh("cat /proc/net/tcp"))
    job = home.script(MAKE, f'transfer_output_remaps = "a = http://{home.address}:8000/a"')
    assert made(job) == {"results", "results/empty", "results/r"} and home.sh("cat /tmp/put") == "top"


@daily
def test_a_job_that_is_vacated_sends_nothing_and_starts_from_its_inputs(home):
    job = home.script(
        "echo more >>notes; until [ -e /tmp/again ]; do sleep 0.2; done",
        "transfer_input_files = notes",
        queue="hold = true\nqueue",
    )
    job.sh(f"echo first >notes; condor_release {job.id}")
    job.wait_for_start()
    job.sh(f"condor_vacate_job {job.id}")
    job.wait_for_start(2)
    assert job.read("notes") == "first"
    job.remove()
