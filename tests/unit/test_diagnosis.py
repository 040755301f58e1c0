"""The parts that doctor and the supervisor reason with."""

import socket

import pytest

from entrypoint.condor import addresses, clauses
from entrypoint.supervisor import pace, unreachable_workers


@pytest.mark.parametrize(
    ("expression", "parts"),
    [
        ("((a) && (b || c)) && f(d && e)", ["a", "b || c", "f(d && e)"]),
        (r'x == "&& \" (" && y =?= 1 && (z ?: 0) > 1', [r'x == "&& \" ("', "y =?= 1", "(z ?: 0) > 1"]),
        ("(a) || (b) && c", ["(a) || (b) && c"]),
        ("a && b ? c : d", ["a && b ? c : d"]),
        ("(a) > (b)", ["(a) > (b)"]),
    ],
)
def test_an_expression_is_split_only_where_each_part_must_hold(expression, parts):
    assert clauses.split(expression) == parts


def test_only_an_address_that_should_take_a_connection_and_does_not_is_unreachable(monkeypatch):
    monkeypatch.setattr(addresses, "AT_ONCE", 1)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        good, bad = (f"127.0.0.1-{each.getsockname()[1]}" for each in (server, deaf))
        ways = [bad, good, f"{bad}+{good}", f"{bad}&CCBID=127.0.0.1:9618#1", f"{bad}&PrivAddr=%3c127.0.0.1:1%3e"]
        listed = [f"<127.0.0.1:9618?addrs={way}&sock=startd_1>" for way in ways]
        assert addresses.unreachable(listed) == {listed[0]}


def test_a_failed_claim_does_not_name_the_workers_successor():
    old, new, other = "<10.0.0.1:9618?sock=a>", "<10.0.0.1:9618?sock=b>", "<10.0.0.2:9618?sock=a>"
    line = "REQUEST_CLAIM to startd slot1@w <10.0.0.1:9618?alias=w&sock=a> for user1"
    assert unreachable_workers.named([old, new, other], [line]) == {old}


def test_an_address_that_would_be_read_as_config_is_not_taken():
    plain = unreachable_workers.PLAIN.fullmatch
    assert plain("<[fd00::1]:9618?CCBID=10.0.0.1:9618%3fsock%3dcollector#7&addrs=[fd00--1]-9618+10.0.0.2-9618>")
    assert not any(map(plain, ("<$(X)>", '<a"b>', "<a b>", "<a>\n", "<a\\>")))


def test_a_pace_rises_at_once_and_falls_only_for_a_clear_difference():
    paced = pace.Pace("TEST", lambda: None, per_second=100, current=5)
    assert [paced.interval(size) for size in (0, 199, 250, 450, 500, 10**6)] == [1, 2, 5, 5, 6, 60]
