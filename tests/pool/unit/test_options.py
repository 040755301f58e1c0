"""The options of `up` as people type them, what is remembered, and whose pool it is."""

import os
import pwd

import pytest

from condorbox.engine import Machine
from condorbox.pool import caller, options, plan, up
from condorbox.pool.options import Options, Share
from condorbox.rules import parsing
from condorbox.rules.limits import UserLimit
from condorbox.rules.messages import Problem

IMAGES = {name: name for name in plan.IMAGE_OF.values()}


@pytest.fixture
def work(tmp_path, monkeypatch):
    (folder := tmp_path / "my work").mkdir()
    os.chown(folder, 4321, 0)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SUDO_UID", raising=False)
    return str(folder)


def test_spellings_of_a_share(work):
    for text in (".", "./", work, f"{work}/", "~/my work", "../my work", ".:rw", f".:{work}"):
        assert options.share(text) == Share(work, work, False)
    assert [options.share(text) for text in (".:ro", ".:RO")] == [Share(work, work, True)] * 2
    assert options.share(".:/data/:ro") == Share(work, "/data", True)


def test_a_link_is_shared_under_its_own_path_and_found_by_its_real_one(work, tmp_path):
    (tmp_path / "link").symlink_to(work)
    chosen = Options(share=(options.share(str(tmp_path / "link")),))
    assert (chosen.inside(tmp_path / "my work/a"), chosen.inside(tmp_path / "my work 2")) == (
        f"{tmp_path}/link/a",
        None,
    )


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (options.share, "missing", "is not a folder"),
        (options.share, "", "is not a folder"),
        (options.share, ".:data", "needs a full path"),
        (options.share, ".:/a,b", "HTCondor cannot take"),
        (options.share, "/", "overlaps"),
        (options.share, ".:/opt", "overlaps the nodes' own /opt/htcondor"),
        (options.share, ".:/var/lib/htcondor/home/me", "overlaps"),
        (options.user, "a,b", "--user 'a,b' is not an account name"),
        (options.user, "condor", "HTCondor keeps for itself"),
        (options.cpus, "nan", "is not a number"),
        (options.memory, "4", "is not a size"),
        (options.variable, "=1", "needs a name and a value"),
        (options.variable, "NOT_SET", "no such variable is set here"),
        (options.variable, "SUBMIT_USER=a", "Use --user"),
        (options.config, "missing", "No such file"),
        (options.config, "/dev/zero", "at most 256 KiB"),
        (options.endpoint, "host:x", "is malformed"),
    ],
)
def test_a_wrong_option_names_its_cause(work, parse, text, cause):
    with pytest.raises(Problem, match=cause):
        parse(text)


def test_spellings_of_sizes_and_ports():
    assert {options.memory(text) for text in ("4G", "4gb", " 4 GiB", "4096", "4096m")} == {4096}
    assert {options.endpoint(text) for text in ("9118", ":9118", "localhost:9118")} == {"127.0.0.1:9118"}
    assert parsing.address(options.endpoint("[::]:80")) == parsing.Address("::", 80)


def test_what_is_named_replaces_what_is_remembered(work):
    before = Options(base="lab", workers=4, internal=True, env=(options.variable("A=1"), options.variable("B=2")))
    after = up.choose(before, {"env": (options.variable("A=secret"),), "share": (options.share("."),)}, reset=False)
    assert list(options.changes(before, after)) == [
        f"--share: none -> {work}",
        "--user: none -> user4321:4321:4321, user1",
        "--env: A, B -> A",
    ]
    assert options.load(after.dump(whole=True)) == after == up.choose(after, {}, reset=False)
    assert "secret" not in after.dump() and not options.is_whole(after.dump())
    assert up.choose(after, {"workers": 1}, reset=True) == Options(workers=1)


@pytest.mark.parametrize(
    ("uid", "variables", "account"),
    [
        (4567, {"USER": "jane@example.org"}, "jane:4567:100"),
        (4567, {"USER": "LAB\\jane", "SUDO_UID": "1"}, "jane:4567:100"),
        (4567, {"USER": "condor"}, "user4567:4567:100"),
        (0, {"SUDO_UID": "4567", "SUDO_GID": "50", "SUDO_USER": "jane"}, "jane:4567:50"),
        (0, {"SUDO_UID": "0"}, "user4321:4321:4321"),
    ],
)
def test_whose_pool_it_is(work, monkeypatch, uid, variables, account):
    monkeypatch.setattr(os, "getuid", lambda: uid)
    monkeypatch.setattr(os, "getgid", lambda: 100)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert caller.account([Share("/usr", "/ref", True), options.share(".")]) == account


def test_a_folder_that_the_caller_enters_through_a_group_gives_that_group(work, monkeypatch):
    os.chown(work, 4321, 777)
    monkeypatch.setattr(os, "getuid", lambda: 4567)
    monkeypatch.setattr(os, "getgroups", lambda: [100, 777])
    monkeypatch.setattr(os, "getgid", lambda: 100)
    assert caller.account([options.share(".")]).endswith(":4567:100:777")


def test_users_get_their_groups_of_this_machine_but_not_its_system_groups(work, monkeypatch):
    os.chown(work, 0, 777)
    monkeypatch.setattr(pwd, "getpwuid", lambda uid: pwd.struct_passwd(("alice", "x", uid, 1201, "", "/", "")))
    monkeypatch.setattr(os, "getgrouplist", lambda *_: [1201, 0, 27, 3000, 777, 40000, 61184])
    chosen = Options(user=("alice:1201:1201:5", "bob:1202", "carol"), share=(options.share("."),))
    assert caller.with_groups(chosen).user == ("alice:1201:1201:5:777:3000", "bob:1202:1202", "carol")
    assert caller.with_groups(Options(user=chosen.user)).user == chosen.user


def test_a_folder_is_shared_only_through_an_engine_of_this_machine():
    sharing = Options(share=(Share("/data", "/data", False),))
    up._check_against_this_machine(Options(), sharing, Machine(2, 1024, "here", True))
    with pytest.raises(Problem, match="over TCP would mount its own"):
        up._check_against_this_machine(Options(), sharing, Machine(2, 1024, "there", False))


def test_an_option_reaches_only_the_nodes_that_it_concerns(work):
    def changed(**named):
        old, new = (plan.containers("p", IMAGES, Options(workers=1, **each)) for each in ({}, named))
        return [host for host in new if new[host].digest("") != old[host].digest("")]

    assert changed(cpus=1) == changed(memory=512) == changed(gpus=True) == ["worker-1"]
    assert changed(user=("alice",)) == changed(max_time=60) == changed(limit={"user1": UserLimit(cpus=1)}) == []
    assert (changed(user=("alice:50001",)), changed(metrics="127.0.0.1:1")) == (["worker-1"], ["head"])
    assert changed(share=(options.share("."),)) == ["submit", "worker-1"]
    assert changed(config=(options.ConfigFile("/a", "B = 1"),)) == ["head", "submit", "worker-1"]
