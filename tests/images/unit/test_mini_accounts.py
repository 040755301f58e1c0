"""The accounts and paths that the mini image adds to a base."""

import pytest

from condorbox.images import mini

ROOT = "root:x:0:0:root:/root:/bin/bash\n"


def base(passwd, group):
    return {path: (path, text.encode()) for path, text in ((mini.PASSWD, passwd), (mini.GROUP, group), ("/bin/sh", ""))}


def ids(table):
    return {row[0]: row[2:4] for row in (line.split(":") for line in table.decode().splitlines()) if row[2:]}


@pytest.mark.parametrize(
    ("passwd", "group", "uid", "gid"),
    [
        ("", "", "1000", "1000"),
        ("ubuntu:x:1000:1000::/home/ubuntu:/bin/bash", "ubuntu:x:1000:\nlab:x:1001:ubuntu", "1002", "1002"),
        ("submituser:x:1500:100::/data:/bin/sh\n", "users:x:100:\n", "1500", "100"),
        ("# ours\n\n+::::::\n", "submituser:x:77:\n", "1000", "77"),
    ],
    ids=["plain", "uid 1000 is taken", "it has the account", "it has the group"],
)
def test_the_names_are_added_and_the_bases_lines_stay(passwd, group, uid, gid):
    given = base(ROOT + passwd, f"root:x:0:\n{group}")
    users, groups = mini.accounts(given)
    assert users.startswith(given[mini.PASSWD][1]) and groups.startswith(given[mini.GROUP][1])
    assert (users.count(b"\nsubmituser:"), groups.count(b"\nsubmituser:"), users.count(b"root:x")) == (1, 1, 1)
    assert ids(users)["submituser"] == [uid, gid] and ids(groups)["submituser"][0] == gid
    assert ids(users)["condor"] == [ids(groups)["condor"][0]] * 2
    assert mini.additions(given).owner == f"{uid}:{gid}"


def test_a_base_with_nothing_gets_root_and_our_shell():
    users, groups = mini.accounts({})
    assert ids(users)["root"] == ["0", "0"] and list(ids(groups)) == ["root", "condor", "submituser"]
    assert users.endswith(b":/home/submituser:/opt/htcondor/libexec/sh\n")


def test_no_folder_takes_the_place_of_a_link():
    added = mini.additions({"/usr/sbin": ("/usr/bin", b""), "/home": ("/var/home", b"")})
    assert added.homes == "/var/home"
    assert [path for path in added.files if "condor_master" in path] == ["own/usr/bin/condor_master"]
