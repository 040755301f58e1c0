"""Which names are one image, and which a pattern allows."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.rules.images import parse

DIGEST = "@sha256:" + "ab" * 32
HUB = ("", "docker.io/", "index.docker.io/", "Docker.IO/", "registry-1.docker.io/")
NAMES = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "docker://"]),
    st.sampled_from([*HUB, "localhost/", "r.example:5000/", "rxexample:5000/"]),
    st.sampled_from(["ubuntu", "library/ubuntu", "lab/ubuntu", "library/lab/ubuntu", "a.b", "axb", "localhost/a"]),
    st.sampled_from(["", ":latest", ":24.04", ":24x04", DIGEST, f":24.04{DIGEST}"]),
)


def test_spellings_of_one_image():
    same = ["ubuntu", "docker://ubuntu:latest", "library/ubuntu", "index.docker.io/ubuntu"]
    assert {str(parse(name)) for name in same} == {"docker.io/library/ubuntu:latest"}
    assert str(parse(f"localhost:5000/a/b:old{DIGEST}")) == f"localhost:5000/a/b{DIGEST}"


@given(NAMES, st.lists(NAMES, min_size=30))
def test_a_worker_takes_just_the_names_of_its_image(own, others):
    spellings = re.compile(parse(own).spellings())
    assert spellings.search(own)
    assert [bool(spellings.search(name)) for name in others] == [parse(name) == parse(own) for name in others]


@pytest.mark.parametrize("name", ["", "Ubuntu", "a b", "a\n", "a:$(B)", 'a"', "a/../b", "-a", "a@md5:0", "a" * 401])
def test_other_text_is_no_image(name):
    assert parse(name) is None


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("r.example/lab/*", "r.example/lab/a/b:1", "r.example/lab2/a"),
        ("r.example/lab/*", f"R.example/lab/a{DIGEST}", "r.example.evil.org/lab/a"),
        ("*.example/*", "r.example/a", "evil.org/r.example/a"),
        ("ubuntu", "docker.io/library/ubuntu:24.04", "lab/ubuntu"),
        ("docker.io/*", "lab/ubuntu", "r.example/ubuntu"),
        ("python:3.*", "python:3.12", f"python:3.12{DIGEST}"),
    ],
)
def test_a_pattern(pattern, allowed, refused):
    assert [parse(name).matches(pattern) for name in (allowed, refused)] == [True, False]
    assert parse(refused).matches("*")
