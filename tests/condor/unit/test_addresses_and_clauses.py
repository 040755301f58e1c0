"""HTCondor's addresses, and the parts of a ClassAd expression."""

import socket

import pytest

from entrypoint.condor import addresses, clauses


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


def test_an_address_that_would_be_read_as_config_is_not_taken():
    plain = addresses.PLAIN.fullmatch
    assert plain("<[fd00::1]:9618?CCBID=10.0.0.1:9618%3fsock%3dcollector#7&addrs=[fd00--1]-9618+10.0.0.2-9618>")
    assert not any(map(plain, ("<$(X)>", '<a"b>', "<a b>", "<a>\n", "<a\\>")))
