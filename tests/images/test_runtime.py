"""The runtime's inventory, and users' text against HTCondor's own parsers and protocol."""

import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from hypothesis import given, settings
from hypothesis import strategies as st

from entrypoint.settings import quoting
from tests.support.pools import Pool
from tests.support.shell import wait_for

PIECES = [
    "$",
    "$(LOG)",
    "$$(",
    "$ENV(HOME)",
    "$(DOLLAR)",
    "(",
    ")",
    '"',
    "'",
    "#",
    "@=",
    " ",
    "=",
    ";",
    "a",
    "n",
    "é",
]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield pool.start("head", secret="", command=["sleep", "1000"])


def test_the_sbom_is_valid_and_each_package_has_its_source_and_licence(site):
    text = site.sh("cat /opt/htcondor/share/sbom.cdx.json")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    packages = {c["name"]: {p["name"]: p["value"] for p in c["properties"]} for c in json.loads(text)["components"]}
    assert {"condor", "libc6", "tini", "busybox-static", "python3-kubernetes"} <= set(packages)
    assert {"openssh-client", "openssh-server", "openssh-sftp-server", "libpam0g", "libedit2"} <= set(packages)
    assert packages["libc6"]["debian:source-package"] == "glibc"
    assert all(package["debian:source-version"] for package in packages.values())
    texts = site.sh("cd /opt/htcondor/share; find licenses -type f -size +0").split()
    assert {package["condorbox:licence-text"] for package in packages.values()} | {"licenses/condorbox"} <= set(texts)


@settings(max_examples=8)
@given(st.lists(TEXT, min_size=30, max_size=30))
def test_text_stays_text_in_htcondors_config(site, texts):
    lines = "".join(
        f"CONDORBOX_T{n} = {quoting.string(text)}\nT{n} = $(CONDORBOX_T{n})\n" for n, text in enumerate(texts)
    )
    read = "import classad2, htcondor2, json; "
    read += "print(json.dumps([classad2.ExprTree(htcondor2.param[f'T{n}']).eval() for n in range(30)]))"
    script = f'cat >/tmp/config; CONDOR_CONFIG=/tmp/config /opt/htcondor/libexec/python3 -c "{read}"'
    assert json.loads(site.sh(script, input=lines)) == texts


def test_htcondor_cannot_pass_on_a_string_that_ends_in_a_backslash(pool):
    """Once this fails, the workaround can go."""
    head = pool.start("head", base="musl").wait_until_ready()

    def passed_on(text):
        ad = f'[MyType = "Generic"; Name = "it"; MyAddress = "<127.0.0.1:9>"; Text = strcat({json.dumps(text)}, "")]'
        code = "import classad2, htcondor2, sys; htcondor2.Collector().advertise([classad2.ClassAd(sys.argv[1])])"
        head.run("/opt/htcondor/libexec/python3", "-c", code, ad, check=True)
        return head.run("condor_status", "-generic", "-af", "Text")

    wait_for("the sound one", lambda: passed_on("ima\\ge").stdout == "ima\\ge\n")
    wait_for("the fault", lambda: "communication error" in passed_on("image\\").stderr)


RELEASES = """
import os, random, signal, subprocess, time
from entrypoint.guard import hook
from entrypoint.system import paths
paths.RUN.mkdir(parents=True, exist_ok=True)
calls, _, chance = hook.fifo("hook-calls", 0o600), hook.fifo("hook-waits", 0o600), random.Random(1)
os.set_blocking(calls, True)
for _ in range(1000):
    with subprocess.Popen([paths.LIBEXEC / "job-hook", "starting"]) as process:
        os.read(calls, 100)
        moment = time.perf_counter() + chance.uniform(0, 0.0001)
        while time.perf_counter() < moment:
            pass
        process.send_signal(signal.SIGPROF)
        try:
            print(process.wait(30))
        finally:
            process.kill()
"""


def test_the_job_hook_ends_whenever_the_guard_lets_it_go(site):
    assert site.run("/opt/htcondor/libexec/python3", "-c", RELEASES, check=True).stdout.split() == ["0"] * 1000
