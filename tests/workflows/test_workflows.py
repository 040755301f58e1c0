"""The README's three lines, and workflow tools with their defaults, for someone who is not root."""

import re
import secrets

import pytest

from tests.support import bases
from tests.support.images import image
from tests.support.pools import Pool
from tests.support.sharing import copy_example, ordinary_user, owners_and_modes
from tests.support.shell import condorbox, docker, wait_for

pytestmark = pytest.mark.daily

UID = 1000  # in the base, that is `ubuntu`
COUNTS = ["168", "303", "430", "901"]


class Researcher:
    def __init__(self, home):
        self.name, self.run = f"cbtest-{secrets.token_hex(4)}", ordinary_user(UID, "jane", home)
        self.analysis = home / "analysis"

    def __call__(self, command, *arguments, folder, **options):
        return self.run(command, "--name", self.name, *arguments, cwd=folder, **options)

    def example(self, name):
        return copy_example(f"workflows/{name}", self.analysis, UID)


@pytest.fixture(scope="module")
def site():
    image("head", "snakemake")  # with no registry, making the runtime takes root
    with Pool() as scratch:
        scratch.folder.chmod(0o755)
        jane = Researcher(scratch.owned_folder("jane", UID))
        scratch.owned_folder("jane/analysis", UID, 0o750)
        try:
            jane("up", "--base", bases.image("snakemake"), "--share", ".", "--internal", folder=jane.analysis)
            yield jane
            before = owners_and_modes(jane.analysis)
            jane("down", "--delete", folder=jane.analysis)
            assert owners_and_modes(jane.analysis) == before and before[jane.analysis] == (UID, UID, 0o40750)
        finally:
            condorbox("down", "--name", jane.name, "--delete")


def counts(folder):
    return re.findall(r"^ *(\d+)", (folder / "counts.txt").read_text(), re.MULTILINE)


def test_snakemake(site):
    folder = site.example("snakemake")
    site("shell", "snakemake", "--executor", "htcondor", "--jobs", "8", folder=folder)
    assert counts(folder) == COUNTS
    assert {owner[:2] for owner in owners_and_modes(folder).values()} == {(UID, UID)}
    ran = site("shell", "condor_history", "-af", "Iwd", "ExitCode", "LastRemoteHost", folder=folder).stdout
    assert len(re.findall(f"{folder} 0 slot.*@worker-", ran)) == 4
    assert site("jobs", folder=folder).stdout.count("succeeded") >= 4


def test_htcondor_snake_submit(site):
    folder = site.example("snakemake")
    said = site("shell", "htcondor", "snake", "submit", "Snakefile", "--", "--jobs", "8", folder=folder).stdout
    log = "logs/snakemake-mgmt-{}.log".format(re.search(r"JobID (\d+)", said)[1])
    site("shell", "condor_wait", "-wait", "240", log, folder=folder)
    assert counts(folder) == COUNTS


def test_dagman(site):
    folder = site.example("dagman")
    site("shell", "condor_submit_dag", "sum.dag", folder=folder)
    wait_for("the DAG", (folder / "sum.dag.metrics").exists)
    assert (folder / "total").read_text() == "5050\n"


def test_pypis_bindings_with_no_variable_set(site):
    folder = site.example("bindings")
    bare = ("exec", f"--user={UID}", f"--workdir={folder}", f"{site.name}-submit", "env", "-i", "/usr/bin/python3")
    assert docker(*bare, "cubes.py") == "1 8 27"
    ask = "import htcondor2 as h; print(h.__file__, len(h.Collector().query(h.AdType.Schedd)))"
    assert re.fullmatch(r"/usr/local/lib/\S+ 1", docker(*bare, "-c", ask))
