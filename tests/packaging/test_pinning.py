"""The same HTCondor tomorrow. tests/engine shows that the packages come from the snapshot."""

import json
import os
import re
import shutil

import pytest

from condorbox.engine import Engine
from condorbox.images import bootstrap, build, recipes, sources, trial
from condorbox.images.runtime import Runtime, Supplier
from condorbox.rules.messages import Problem
from tests.support.images import fingerprint, image
from tests.support.nodes import SH
from tests.support.shell import docker, run

pytestmark = pytest.mark.packaging


def test_another_version_stops_the_build_unless_it_is_allowed(repository, monkeypatch, capsys):
    ours, theirs = image("init", "musl"), sources.VERSIONS["htcondor_tested"]
    monkeypatch.setitem(sources.VERSIONS, "htcondor_tested", "25.0.1")
    monkeypatch.setitem(sources.VERSIONS, "snapshot", "")  # so that this machine's mirror is the source
    request = {"roles": ["init"], "repository": repository, "debian_from": "mirror"}
    with pytest.raises(Problem, match=f"has HTCondor {theirs}, but this condorbox is made for 25.0.1.*--any-htcondor"):
        build.build(Engine(), build.Request(**request))

    built = build.build(Engine(), build.Request(**request, any_htcondor=True, refresh=True))["init"]
    said = capsys.readouterr().err
    assert f"htcondor{theirs}" in built and f"{theirs} is newer than 25.0.1" in said and "Trying a pool" in said
    # The packages were fetched anew, and every step ran again.
    assert fingerprint(built) == fingerprint(ours)
    assert docker("images", "-q", built) != docker("images", "-q", ours)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("sed -i 's/FEATURE : GPUs/FEATURE : Gone/' config.d/50-worker.conf", "Gone"),
        ("cd lib/python3/dist-packages/htcondor2; rm __pycache__/_submit.*; : >_submit.py", "Submit"),
        ("echo 'STARTD_ARGS = -sock startd' >config.d/99-as-in-26.conf", "socket does not have the name"),
    ],
    ids=["config", "bindings", "socket"],
)
def test_a_runtime_whose_pool_runs_no_job_is_refused_with_the_cause(repository, change, cause):
    engine = Engine()
    sound = Supplier(engine, engine.platform, "mirror", refresh=False).runtime()
    trial.require_a_working_pool(engine, sound)
    step = json.dumps([SH, "-ec", f"cd /opt/htcondor; {change}"])
    docker("build", "-q", "--network=none", f"--tag={repository}/new", "-", input=f"FROM {sound.image}\nRUN {step}\n")
    with pytest.raises(Problem, match=f"a trial pool of HTCondor 99.0.0 failed .*{cause}.*Leave out --any-htcondor"):
        trial.require_a_working_pool(engine, Runtime(f"{repository}/new", "99.0.0"))


def test_an_index_that_debian_did_not_sign_is_refused_whatever_the_hosts_settings(tmp_path):
    def fetch(mirror):
        work = tmp_path / f"from-{len(list(tmp_path.iterdir()))}"
        work.mkdir()
        (work / "mirror").write_text(mirror)
        script = recipes.builder(snapshot=False).files["fetch.sh"].decode().partition('\nunpack "$native')[0]
        return run("sh", "-c", script, cwd=work, env=os.environ | {"APT_CONFIG": str(lax)}, check=False), work

    lax = tmp_path / "lax.conf"
    lax.write_text('Acquire::AllowInsecureRepositories "true";\nAPT::Get::AllowUnauthenticated "true";\n')
    honest, work = fetch(bootstrap.mirror())
    assert honest.returncode == 0

    release = tmp_path / "forged/dists" / sources.VERSIONS["suite"] / "InRelease"
    release.parent.mkdir(parents=True)
    shutil.copy(*work.glob("lists/*InRelease"), release)
    release.write_text(release.read_text().replace("Label: Debian", "Label: Forged"))
    forged, _ = fetch(f"file://{tmp_path}/forged")
    assert forged.returncode == 1 and re.fullmatch("condorbox: cannot use the Debian mirror: .*sign.*\n", forged.stderr)
