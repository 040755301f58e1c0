"""Nothing that a release's user docs showed may go. releases/ has that as data, and more may always be added."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from entrypoint.settings import declarations
from tests.promises import surface
from tests.support.images import image
from tests.support.nodes import NODE
from tests.support.pools import Pool
from tests.support.shell import REPO, docker, run

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.yaml"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def promised(request):
    return yaml.safe_load(request.param.read_text())


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        pool.start("mini").wait_until_ready()
        yield pool


def lost(promised, today):
    """Each name that is gone, or that lacks some of its facts."""
    assert promised
    return {name: facts for name, facts in promised.items() if name not in today or set(facts) - set(today[name])}


def test_commands_and_flags(promised):
    today = surface.commands()
    assert lost(promised["commands"], today) == {}
    required = {name for name, facts in today.items() if "optional" not in facts} - set(promised["commands"])
    assert [name for name in required if f"{name.split()[0]} --help" in promised["commands"]] == []
    shown = run(sys.executable, REPO / "build.py", "--help").stdout.replace(",", " ").split()
    assert {name.split()[1] for name in promised["commands"] if name.startswith("build ")} <= set(shown)


def test_the_hosts_variables(promised):
    ask = [sys.executable, "-c", "from condorbox.images import bootstrap; print(bootstrap.mirror())"]
    assert run(*ask, env=os.environ | {promised["mirror variable"]: "file:///chosen"}).stdout == "file:///chosen\n"
    compose = "".join(path.read_text() for path in REPO.glob("examples/compose/*.yaml"))
    assert set(promised["compose variables"]) <= set(re.findall(r"\$\{(\w+)", compose))


def test_a_nodes_variables_and_their_defaults(promised):
    assert lost(promised["variables"], {name: [each.default] for name, each in declarations.ALL.items()}) == {}


def test_chart_values(promised):
    assert lost(promised["chart values"], surface.chart_values()) == {}


def test_a_nodes_commands(promised, site):
    assert lost(promised["node commands"], surface.node_commands(site["mini"].run(NODE, "--help").stdout)) == {}


def test_images(promised):
    for role, wanted in promised["images"].items():
        config = json.loads(docker("image", "inspect", image(role, "musl")))[0]["Config"]
        today = {key: config.get(key) or () for key in wanted} | {"Env": [e.partition("=")[0] for e in config["Env"]]}
        assert lost(wanted, today) == {}


def test_paths_that_a_node_offers(promised, site):
    paths = promised["paths offered"]
    assert paths and site["mini"].sh(f"for path in {' '.join(paths)}; do [ -e $path ] || echo $path; done") == ""


def test_paths_that_a_node_reads(promised, site):
    """What is mounted there is no good as a secret, as config or as a script, so a node that reads it says so."""
    password = site.mount("/run/secrets/poolpasswd", site.password)
    for path, beside_a_password in promised["paths read"].items():
        options = [site.mount(path.replace("*", "mine"), "if\n" * 30000), *[password] * beside_a_password]
        done = site.once("head", options=options, check=False)
        assert done.returncode == 1 and path.partition("/*")[0] in done.stderr.splitlines()[-1]
