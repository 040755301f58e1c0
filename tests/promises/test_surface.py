"""Nothing that a release offered may go. releases/ has each one's surface as data; more may always be added."""

import ast
import json
import os
import pkgutil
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


def parameters(signature):
    """Each one's position, or None, and its default, or None."""
    spec = ast.parse(f"def f{signature}: ...").body[0].args
    defaults = [None] * (len(spec.args) - len(spec.defaults)) + spec.defaults + spec.kw_defaults
    places = [*range(len(spec.args)), *[None] * len(spec.kwonlyargs)]
    rows = zip(spec.args + spec.kwonlyargs, places, defaults, strict=True)
    found = {each.arg: (place, default and ast.unparse(default)) for each, place, default in rows}
    return found | {stars: (None, "...") for stars, each in (("*", spec.vararg), ("**", spec.kwarg)) if each}


def takes_the_same_calls(old, new):
    if "name" in (old, new):
        return old == "name"
    old, new = parameters(old), parameters(new)
    kept = all(
        name in new and all(was in (None, now) for was, now in zip(facts, new[name], strict=True))
        for name, facts in old.items()
    )
    return kept and all(default for name, (_, default) in new.items() if name not in old)


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        ("(a, b=1, *, c=2)", True),
        ("(a=0, b=1, d=None, c=2, **more)", True),
        ("(a, b=1)", False),
        ("(x, b=1, *, c=2)", False),
        ("(a, b, *, c=2)", False),
        ("(a, b=3, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, b=1, *, c=2, d)", False),
        ("name", False),
    ],
)
def test_a_signature_may_only_grow(new, verdict):
    assert takes_the_same_calls("(a, b=1, *, c=2)", new) == verdict


def test_python_names(promised):
    today = {name: surface.kind(pkgutil.resolve_name(name)) for name in promised["python"]}
    assert {n: today[n] for n, old in promised["python"].items() if not takes_the_same_calls(old, today[n])} == {}


def test_commands_and_flags(promised):
    today = surface.commands()
    assert lost(promised["commands"], today) == {}
    required = {name for name, facts in today.items() if "optional" not in facts} - set(promised["commands"])
    assert [name for name in required if f"{name.split()[0]} --help" in promised["commands"]] == []
    shown = run(sys.executable, REPO / "build.py", "--help").stdout.replace(",", " ").split()
    assert {name.split()[1] for name in promised["commands"] if name.startswith("build ")} <= set(shown)


def test_the_hosts_variables(promised):
    ask = [sys.executable, "-c", "from condorbox import bootstrap; print(bootstrap.mirror())"]
    assert run(*ask, env=os.environ | {promised["mirror variable"]: "file:///chosen"}).stdout == "file:///chosen\n"
    compose = (REPO / "examples/compose/compose.yaml").read_text()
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
