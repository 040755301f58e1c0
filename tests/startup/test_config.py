"""Config and hooks as people save them: each works as meant, or the start stops at its line."""

import re

import pytest

from tests.support.nodes import NODE
from tests.support.parts import in_part
from tests.support.pools import Pool

FILE, HOOK = "/etc/condor/config.d/50-mine.conf", "/root/config/pre-exec.sh"
PLACES = [FILE, "/root/config/50-mine.conf", "/var/lib/htcondor/config/mine", "/etc/condor/condor_config.local"]
SOUND = """\
# Na\xefve “notes”,\xa0in a comment
START = (Owner == "alice # not a comment") || \\
    regexp("^b\\.b$", Owner)
MEMORY = 4 * 1024
NUM_CPUS = $(CORES)
CORES = 02
Site = "“Café”\xa0#1"
STARTD_ATTRS = $(STARTD_ATTRS), Site
MY_DIR = "/data"
MY_TIMEOUT = 10m
DOCS = https://example.org/page#part
COLLECTOR_NAME = Bob\u2019s pool #3
STARTER_JOB_ENVIRONMENT = "A=1 B='# 2'"
MAX_DEFAULT_LOG = 5 Mb
MAX_DAGMAN_LOG = 5 Mb
JOB_DEFAULT_REQUESTMEMORY = 2G
TRUST_UID_DOMAIN = T
MachineMaxVacateTime = JobMaxVacateTime
RANK @=end
    # a comment in a block
    (Owner == "alice") * 10 +
    1
@end
JOB_TRANSFORM_Mine @=end
    EVALMACRO cpus RequestCpus
    SET Cores $INT(cpus)
@end
APPEND_REQUIREMENTS = Memory > $$(Cpus)
use POLICY : Limit_Job_Runtimes(3600)
use POLICY : WANT_HOLD_IF(TOO_BIG, 1, Rule # 1 is broken)
TOO_BIG = DiskUsage > 1000000
if false
    MEMORY = 4G
endif
"""
# A line that is stopped, what is said of it, and the line that was meant.
SLIPS = [
    ('START = (Owner == "alice"', "START = .* not a ClassAd expression", 'START = (Owner == "alice")'),
    ("MEMORY = 4G", "MEMORY = 4G is not a number.* MiB", "MEMORY = 4096"),
    ("NUM_CPUS = 4 # four", "NUM_CPUS = .* comment", "# four\nNUM_CPUS = 4"),
]
MORE_SLIPS = [
    ('MEMORY = "4096"', "MEMORY = .* has quotes", "MEMORY = 4096"),
    ("MEMORY = '4096'", "MEMORY = .* has quotes", "MEMORY = 4096"),
    ("MEMORY =\xa04096", "MEMORY = .*no-break space", "MEMORY =\t4096 "),
    ("MEMORY\xa0= 4096", "no-break space", "MEMORY= 4096"),
    ("export MEMORY=4096", "shell's word", "MEMORY=4096"),
    ("START = Owner == “alice”", "START = .*left double quotation mark", 'START = Owner == "“alice”"'),
    ('START = "true"', "START = .* has quotes", 'WANT_HOLD_REASON = "true"'),
    ("START = yes", "START = yes is neither true nor false", "START = TRUE"),
    ("STARTD.START = Owner = 1", "STARTD.START = .* not a ClassAd expression", "STARTD.START = Owner == 1"),
    ("use POLICY : Limit_Job_Runtimes(2h)", "2h.* not a ClassAd", "use POLICY : Limit_Job_Runtimes(7200)"),
    ("SYSTEM_PERIODIC_HOLD = || true", "not a ClassAd expression", "SYSTEM_PERIODIC_HOLD_NAMES = A, B"),
    ("NEGOTIATOR_INTERVAL = sixty", "NEGOTIATOR_INTERVAL = sixty is not a number", "NEGOTIATOR_INTERVAL = 2 * 30"),
    ("JOB_START_COUNT = 0", "out of range. Give from 1 ", "JOB_START_COUNT = 1"),
    ("ENABLE_URL_TRANSFERS = no", "neither true nor false", "ENABLE_URL_TRANSFERS = 0"),
    ("Site = New York\nSTARTD_ATTRS = Site", "Site = .* double quotes", 'Site = "New York"\nSTARTD_ATTRS = Site'),
    ('UID_DOMAIN = "example.org"', "UID_DOMAIN = .* has quotes", "UID_DOMAIN = example.org"),
    ('PREEMPT_VANILLA = "false"', "PREEMPT_VANILLA = .* has quotes", 'HasScratch = "false"'),
    ("ALLOW_WRITE = alice # not bob", "ALLOW_WRITE = .* comment", "ALLOW_WRITE = alice"),
]


@pytest.fixture(scope="module")
def site(request):
    """A container to rehearse starts in."""
    with Pool(getattr(request, "param", "musl")) as pool:
        yield pool.start("head", network="none", command=["sleep", "1000"])


def start(site, files, role="mini", variables=()):
    """The status of a start with these files, and what it says."""
    steps = ["mkdir -p /etc/condor/config.d /root/config /var/lib/htcondor/config"]
    for path, content in files.items():
        data = content if isinstance(content, bytes) else content.encode()
        steps += [f"echo {data.hex()} | /opt/htcondor/libexec/busybox xxd -r -p >{path}"]
    steps += [f'env "$@" {NODE} check {role}', "status=$?", f"rm -f {' '.join(files)}", "exit $status"]
    done = site.run("sh", "-c", "; ".join(steps), "sh", *variables)
    return done.returncode, (done.stdout + done.stderr).replace(f"condorbox: running {HOOK}\n", "")


def assert_stops(outcome, message):
    assert outcome[0] == 1 and re.fullmatch(f"condorbox: {message}.*\n", outcome[1]), outcome


def test_sound_config_starts_without_a_word(site):
    meant = "\n".join(line for *_, line in SLIPS)
    assert start(site, {FILE: SOUND.replace("\n", "\r\n"), PLACES[1]: meant}) == (0, "")


@pytest.mark.parametrize(("slip", "cause"), [case[:2] for case in SLIPS])
def test_a_common_slip_is_named(site, slip, cause):
    assert_stops(start(site, {FILE: f"# mine\n{slip}\nA = 1\n"}), f"{FILE}, line 2: {cause}")


@pytest.mark.bases
@pytest.mark.parametrize(("slip", "cause", "meant"), SLIPS + MORE_SLIPS, ids=[case[0] for case in SLIPS + MORE_SLIPS])
def test_a_slip_stops_the_start_and_what_was_meant_does_not(site, slip, cause, meant):
    assert_stops(start(site, {FILE: f"# mine\n{slip}\n"}), rf"{FILE}, line 2\b.*{cause}")
    assert start(site, {FILE: f"# mine\n{meant}\n"}) == (0, "")


@pytest.mark.bases
@pytest.mark.parametrize("place", PLACES)
def test_each_place_is_checked_to_its_last_line(site, place):
    assert_stops(start(site, {place: "A = 1\nMEMORY = 4G"}), f"{place}, line 2: MEMORY")
    assert_stops(start(site, {place: "MEMORY = 4G\nA = 1"}), f"{place}, line 1: MEMORY")
    assert_stops(start(site, {place: "not config"}), f"HTCondor cannot read {place}, line 1")
    assert start(site, {place: "A = 1\nMEMORY = 4096"}) == (0, "")


@pytest.mark.bases
def test_included_files_variables_and_a_hooks_config_are_checked(site):
    assert_stops(start(site, {FILE: "include : /tmp/more\n", "/tmp/more": "MEMORY = 4G\n"}), "/tmp/more, line 1")
    assert_stops(start(site, {}, variables=["_CONDOR_MEMORY=4G"]), "the variable _CONDOR_MEMORY = 4G")
    assert_stops(start(site, {HOOK: "export _condor_START='(true'\n"}), "the variable _CONDOR_START")
    assert start(site, {}, variables=["_CONDOR_MEMORY=4096\r", "_CONDOR_START=(true)"]) == (0, "")


@pytest.mark.bases
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# mine\rMEMORY = 4096\r", "ends in CR alone"),
        ("# mine\nMEMORY = 4096\n".encode("utf-8-sig"), "starts with a byte-order mark"),
        ("# mine\r\nMEMORY = 4096\r\n".encode("utf-16"), "has a null byte"),
        ("# mine\nMEMORY = 4096\n".encode("utf-16-le"), "has a null byte"),
    ],
    ids=["CR", "BOM", "UTF-16", "UTF-16 with no BOM"],
)
def test_a_file_that_htcondor_would_misread_is_named(site, content, cause):
    assert_stops(start(site, {FILE: content}), f"{FILE}, line 1 {cause}")
    assert start(site, {FILE: "# na\xefve\r\nMEMORY = 4096\r\n".encode("latin-1")}) == (0, "")


@pytest.mark.bases
def test_one_file_serves_all_roles_and_a_doubtful_macro_is_only_warned_of(site):
    assert start(site, {FILE: "MEMORY = $(MEMORY) / 2\nRANK = $(RANK) + 1\n"}, "head") == (0, "")
    status, said = start(site, {FILE: "MINE = 5 # five\n"})
    assert status == 0 and re.fullmatch(f"condorbox: warning: {FILE}, line 1: MINE ends in a comment.*\n", said)


@pytest.mark.bases
def test_no_default_of_htcondors_and_no_value_of_ours_is_faulted(site):
    assert start(site, {}) == (0, "")
    code = """
import sys
from entrypoint.startup.config import knobs, user_files
found = list(user_files.parse(sys.stdin.read()))
print(len(found), *(k for k in found if knobs.fault(k, knobs.kind(k, knobs.NUMBERS.keys(), ()))), sep="\\n")
"""
    dump = site.sh("condor_config_val -dump -info -expanded")
    count, *faulted = site.run("/opt/htcondor/libexec/python3", "-c", code, input=dump, check=True).stdout.splitlines()
    assert int(count) == dump.count("\n # at: ") > 1000 and faulted == []


both_shells = pytest.mark.parametrize("site", ["musl", *in_part("bases", "debian12")], indirect=True)


def exported(site, hook):
    """What a hook leaves in the users' variable KEPT."""
    assert start(site, {HOOK: hook}) == (0, "")
    return site.sh('. /opt/htcondor/condor.sh; echo "$KEPT"')


@both_shells
def test_a_hook_with_set_e_stops_at_its_first_failure(site):
    assert_stops(start(site, {HOOK: "set -e\nfalse\necho went on\n"}), f"{HOOK} failed at line 2 with status 1")
    assert exported(site, "false\nset -e\nfalse || true\nexport KEPT=yes\nexit 0\necho went on\n") == "yes"


@pytest.mark.bases
@both_shells
@pytest.mark.parametrize(
    "saved",
    [lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"), lambda text: "\ufeff" + text],
    ids=["CRLF", "CR", "BOM"],
)
def test_a_hook_works_however_it_is_saved(site, saved):
    assert_stops(start(site, {HOOK: saved("#!/bin/sh -e\n\nfalse\ntrue\n")}), f"{HOOK} failed at line 3")
    assert exported(site, saved("#!/bin/sh -e\nif true; then\n  export KEPT=yes\nfi\n")) == "yes"


@pytest.mark.bases
@both_shells
def test_a_hook_keeps_its_variables_however_it_ends(site):
    for end in ("return 0", "trap true EXIT; exit 0", "set -u; exit", "exec 3>&- 4>&- 5>&-", "(KEPT=no; exit 0)"):
        assert exported(site, f"export KEPT=yes\n{end}\n") == "yes"
    assert exported(site, 'export KEPT="$(dirname "${BASH_SOURCE:-$0}") $#"\n') == "/root/config 0"
    assert_stops(start(site, {HOOK: "false || exit\ntrue\n"}), f"{HOOK} failed with status 1")
    assert_stops(start(site, {HOOK: "set -e\n\ntest -e /absent && true\n"}), f"{HOOK} failed (at line 3 )?with")
    assert_stops(start(site, {HOOK: "true\n".encode("utf-16")}), f"{HOOK}, line 1 has a null byte")
    assert "what it exported is lost" in start(site, {HOOK: "exec true\n"})[1]
