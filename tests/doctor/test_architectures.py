"""A worker of the other architecture. It is a stand-in: it only advertises that one."""

import pytest

from tests.support import bases
from tests.support.nodes import NODE

pytestmark = pytest.mark.outages
OWN, OTHER = bases.ARCHITECTURE, bases.OTHER_ARCHITECTURE
SPELLED = {"amd64": "X86_64", "arm64": "aarch64"}[OTHER]


def test_a_worker_of_another_architecture_is_explained_and_can_be_asked_for(pool):
    pool.base = "musl"
    pool.start("worker", "other", env={"_CONDOR_ARCH": SPELLED})
    submit = pool.up(0)["submit"]

    def run(options):
        return submit.run(NODE, "shell", "sh", "-c", f"cd $(mktemp -d ~/XXXXXX); condorbox run {options} hostname")

    for node in (submit, pool["other"]):
        said = node.doctor()
        assert f"Note: worker other is {OTHER} and the submit node is {OWN}" in said and "Problem" not in said
    assert all(way in said for way in ("--arch any", f'TARGET.Arch == "{SPELLED}"', "TARGET.Arch =!= undefined"))
    plain = submit.script("hostname")
    assert "requirements = TARGET.Arch =!= undefined" in submit.diagnosis(f"job {plain.id}.0 fits no slot")
    for options in ("", f"--arch {OWN}"):
        assert (refused := run(options)).returncode and "--arch any" in refused.stderr

    assert [run(f"--arch {name}").stdout for name in (OTHER, "any")] == ["other\n"] * 2
    for clause in (f'== "{SPELLED}"', "=!= undefined"):
        assert submit.script("hostname", f"requirements = TARGET.Arch {clause}").output() == "other"

    own = pool.start("worker", "own").wait_until_ready()
    assert plain.output() == "own" and own.doctor() == "No problems found."
    assert [run(f"--arch {name}").stdout for name in (OWN, OTHER)] == ["own\n", "other\n"]
    pool["other"].stop()
    assert run("--arch any").stdout == "own\n"
