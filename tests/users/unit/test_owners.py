"""Whom a worker takes as an owner."""

from dataclasses import replace

from entrypoint.settings.node import Admission
from entrypoint.users import owners

RULES = Admission(
    given=["alice:1000:1000"], names=None, has_homes=False, own_names=["jobs"], own_ids=[40000, 50001], open_secrets=[]
)


def admitted(listing, **rules):
    accounts, refusals = owners.admit(listing, replace(RULES, **rules))
    return [account.identity for account in accounts], [refusal.split()[4] for refusal in refusals]


def test_an_owner_gets_no_id_or_name_that_is_taken():
    taken = ["alice:1001:1001", "eve:1000:1000", "fay:40000:100", "gil:3000:50001", "jobs:3001:3001"]
    never = ["root:5:5", "hal:0:0", "condor:7:7", "slot1:8:8", "$(X):9:9", "ian"]
    accounts, refused = admitted(",".join(["bob:2000:100", "alice:1000:1000", *taken, *never]))
    assert (accounts, refused) == (["alice:1000:1000", "bob:2000:100"], [f"{each}:" for each in taken])


def test_an_owner_brings_other_groups_but_none_of_the_workers_own():
    listing = "bob:2000:100,eve:2001:100,fay:2002:100,bob:2000:100:3000:3001,eve:2001:100:50001,fay:2002:100:0"
    accounts, refusals = owners.admit(listing, RULES)
    assert [each.with_groups for each in accounts[1:]] == ["bob:2000:100:3000:3001", "fay:2002:100"]
    assert [refusal.split()[4] for refusal in refusals] == ["eve:2001:100:"]


def test_a_workers_own_list_limits_its_owners():
    assert admitted("bob:2000:100,eve:2001:100", names=["alice", "bob"])[0] == ["alice:1000:1000", "bob:2000:100"]


def test_an_owner_who_could_read_a_secret_is_refused(monkeypatch):
    monkeypatch.setattr(owners.passwd, "can_read", lambda account, _: account.uid == 2000)
    accounts, refused = admitted("bob:2000:100,eve:2001:100", open_secrets=["/secret"])
    assert (accounts[1:], refused) == (["eve:2001:100"], ["bob:2000:100:"])
