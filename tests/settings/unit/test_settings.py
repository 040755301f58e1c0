"""Values as people type them, and as they should not."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from condorbox.rules.parsing import User
from entrypoint.settings import declarations, environment, loading, setting, workaround_backslashes
from tests.support.shell import REPO

HOSTILE = st.text() | st.text("aZ0.-_:,[]% $(){}\"'\\#=\n\r\0", max_size=12)
FREE_TEXT = {
    "OS_IMAGE",
    "SHARED_DIRS",
    "PRIVATE_VARIABLES",
    "PUBLIC_VARIABLES",
    "INIT_USER",
    "POOL_PASSWORD_FILE",
    "POOL_OLD_PASSWORD_FILE",
    "POOL_CREDENTIALS_DIR",
    "POOL_INVITATION_DIR",
    "SUBMIT_USER_FILE",
}


def values(variables):
    """What comes of these, by every check of a start and of inject."""
    workaround_backslashes.refuse(loading.load("head", None, variables))
    return setting.given(declarations.Settings, variables) | setting.given(declarations.InjectSettings, variables)


@pytest.mark.parametrize(
    ("name", "spellings", "value"),
    [
        ("MEMORY", ["4096", "4Gi", "4G", "4 gb", "4GiB", "4096Mi\r\n", "4194304k", "4.0g"], 4096),
        ("NUM_CPUS", ["2", " 2\n", "2.5", "2000m"], 2),
        ("NUM_CPUS", ["0.5", "500m"], 1),
        ("POOL_AUTH", ["idtokens", "IDTOKENS\r"], "idtokens"),
        ("CONDOR_HOST", ["head", "Head.", "head:9618"], parsing.Address("head")),
        ("CONDOR_HOST", ["fd00::1", "[FD00::1]:9618"], parsing.Address("fd00::1")),
        ("SUBMIT_USER", ["alice,bob", "alice, bob,", "alice bob alice"], (User("alice"), User("bob"))),
        ("SUBMIT_USER", ["alice:1000", "alice:1000:1000\r", "alice:01000,"], (User("alice", (1000, 1000)),)),
        ("SHARED_DIRS", ["/a b,/c", " /a b/ , /c,", '"/a b","/c"', "//a b/.,/c/d/..,/c"], (Path("/a b"), Path("/c"))),
        ("DRAIN_SECONDS", ["120", "120s", "2M"], 120),
        ("INIT_USER", ["1000710000:0", "1000710000.0"], (1000710000, 0)),
        ("USE_POOL_PASSWORD", ["yes", "True", "1"], True),
    ],
)
def test_spellings_of_one_value(name, spellings, value):
    assert [values({name: text})[name] for text in spellings] == [value] * len(spellings)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("MEMORY", "4"),
        ("MEMORY", "4294967296"),
        ("NUM_CPUS", "0"),
        ("NUM_CPUS", "1e3"),
        ("CONDOR_HOST", "tcp://head:9618"),
        ("CONDOR_HOST", "head:70000"),
        ("SUBMIT_USER", "root"),
        ("SUBMIT_USER", "alice,Alice"),
        ("SUBMIT_USER", "condor"),
        ("SUBMIT_USER", "alice:0"),
        ("SUBMIT_USER", "alice:1000:0"),
        ("SUBMIT_USER", "alice:1000:61184"),
        ("SUBMIT_USER", "alice:staff"),
        ("SUBMIT_USER", "alice:1,alice:2"),
        ("SHARED_DIRS", "data"),
        ("SHARED_DIRS", "/data,~/work"),
        ("SHARED_DIRS", "/data\\"),
        ("POOL_DOMAIN", "$(HOSTNAME)"),
        ("OS_IMAGE", "image\\"),
        ("OS_IMAGE", "x" * 5000),
        ("SUBMIT_NAME", "None"),
        ("METRICS_PORT", "9619"),
        ("INIT_USER", "alice"),
    ],
)
def test_a_wrong_value_is_named(name, text):
    with pytest.raises(Problem, match=f"^{name}="):
        values({name: text})


def test_a_password_given_in_place_of_its_path_is_not_repeated():
    with pytest.raises(Problem, match="POOL_PASSWORD_FILE is not a full path") as refusal:
        values({"POOL_PASSWORD_FILE": "hunter2"})
    assert "hunter2" not in str(refusal.value)


@given(st.sampled_from(sorted(declarations.ALL)), HOSTILE)
def test_any_text_gives_a_harmless_value_or_one_line(name, text):
    try:
        value = values({name: text}).get(name, "")
    except Problem as problem:
        assert str(problem).startswith(name) and len(str(problem).splitlines()) == 1
    else:
        written = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        assert written.isprintable() if name in FREE_TEXT else re.fullmatch(r"[\w.,:\[\]-]*", written, re.ASCII)


@given(st.integers(1, 1000), st.sampled_from(["G", "Gi", "gb", " GiB"]))
def test_units_are_powers_of_1024(count, unit):
    assert parsing.mebibytes(32)(f"{count}{unit}") == count * 1024


def test_the_argument_wins_over_the_service_which_wins_over_the_variable():
    variables = {"CONDOR_HOST": "c", "CONDOR_SERVICE_HOST": "b"}
    assert [loading.load("worker", head, variables).head.host for head in ("a", None)] == ["a", "b"]
    with pytest.raises(Problem, match="CONDOR_HOST is not set"):
        loading.load("worker", None, {"CONDOR_HOST": " "})


def test_the_manual_lists_every_setting_with_its_default():
    page = (REPO / "docs/reference/settings.md").read_text()
    rows = dict(re.findall(r"^\| `([A-Z_]+)` \| (.*?) \|", page, re.MULTILINE))
    assert set(rows) == set(declarations.ALL)
    stated = {name: default.strip("`") for name, default in rows.items() if re.fullmatch("`[^`/]*`", default)}
    assert stated.pop("POOL_DOMAIN") == declarations.DEFAULT_DOMAIN and len(stated) >= 8
    bare, spelt_out = (vars(loading.load("submit", "head", given)) for given in ({}, stated))
    assert bare | {"given": spelt_out["given"]} == spelt_out


def test_no_setting_reaches_a_job_or_a_user():
    container = dict.fromkeys([*declarations.ALL, "CONDA_PREFIX"], "set")
    for shared in (environment.for_jobs(container, None), environment.for_users(container, None)):
        assert set(shared) == {"CONDA_PREFIX", "PATH"}


def test_each_settings_macro_is_one_that_the_config_reads():
    policy = "".join(path.read_text() for path in (REPO / "config.d").iterdir())
    macros = [name.upper() for name, each in setting.declared(declarations.Settings).items() if each.macro]
    assert macros and [name for name in macros if not re.search(rf"\bCONDORBOX_{name}\b", policy)] == []


def test_a_macro_is_defined_only_where_its_setting_has_a_value():
    variables = {"CONDOR_HOST": "Head", "METRICS_PORT": "9118", "DEDICATED_SCHEDULER": "none", "OS_IMAGE": "a$b"}
    head, worker = (setting.macros(loading.load(role, None, variables)) for role in ("head", "worker"))
    assert (head["METRICS_PORT"], worker["HEAD"], worker["OS_IMAGE"]) == ("9118", "head:9618", 'strcat("a$", "b")')
    assert "HEAD" not in head and not {"METRICS_PORT", "DEDICATED_SCHEDULER", "IDLE_SHUTDOWN"} & set(worker)


def test_what_kubernetes_says_of_a_service_is_no_setting():
    links = dict.fromkeys(("CONDOR_PORT", "METRICS_PORT", "POOL_LISTEN_PORT"), "tcp://10.0.0.7:80")
    assert values(links) == {}


def test_a_worker_with_a_token_has_a_broker_unless_it_is_told_not_to():
    given = {"CONDOR_HOST": "head", "CONDORBOX_LAYOUT": "official"}
    brokers = [loading.load("worker", None, given | more).ccb for more in ({}, {"CCB_ADDRESS": "none"})]
    assert brokers == [parsing.Address("head"), None]
