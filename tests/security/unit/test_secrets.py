"""Password files, and what is derived from them."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.rules.messages import Problem
from entrypoint.security import credentials, keys, mounted

PASSWORD = b"correct horse battery staple"


@pytest.mark.parametrize("form", [b"%s", b"%s\n", b"%s\r\n", b"%s\n\n", b"\xef\xbb\xbf%s\r\n", b"%s \r\n"])
def test_a_password_file_as_people_make_it(tmp_path, form):
    (tmp_path / "file").write_bytes(form % PASSWORD)
    assert mounted.password(tmp_path / "file") == PASSWORD


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("\n"), "is empty"),
        (lambda path: path.write_text("x" * 1025), "larger than 1024 bytes"),
        (lambda path: path.write_text("secret", "utf-16"), "not UTF-8"),
        (lambda path: path.write_text("sec\0ret"), "cut the password short"),
        (lambda path: path.mkdir(), "is a folder"),
        (os.mkfifo, "not a plain file"),
        (lambda path: None, "does not exist"),
    ],
)
def test_a_bad_password_file_is_refused_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "file")
    with pytest.raises(Problem, match=f"{tmp_path}/file .*{cause}"):
        mounted.password(tmp_path / "file")


@given(st.binary())
def test_the_stored_form_goes_both_ways(key):
    assert keys.scramble(keys.scramble(key)) == key


def test_derived_keys_never_change():
    """Credentials that users have stored depend on these."""
    assert credentials.role_key(PASSWORD, "worker") == (
        "WORKER-8eeb40fc",
        b"ac5782365cc36d0c11d714ccd987f6487f00b34324ebaff72fdd108e7998c29b",
    )


def test_only_the_head_holds_the_password_and_no_role_holds_anothers_key():
    held = {role: set(credentials.derive(role, PASSWORD, "pool.internal").keys.values()) for role in credentials.GRANTS}
    assert [role for role in held if PASSWORD in held[role]] == ["head"]
    assert len(set.union(*held.values())) == sum(map(len, held.values()))


def test_credentials_are_flat_private_files_that_read_back(tmp_path):
    made = credentials.derive("submit", PASSWORD, "lab.example")
    credentials.write(tmp_path, "submit", credentials.derive("submit", b"an earlier password", "lab.example"))
    credentials.write(tmp_path, "submit", made)
    assert {path.stat().st_mode for path in tmp_path.iterdir()} == {0o100600}
    assert credentials.read(tmp_path, "submit", None) == made
    with pytest.raises(Problem, match="holds submit credentials, but this is a worker"):
        credentials.read(tmp_path, "worker", None)
    with pytest.raises(Problem, match="POOL_DOMAIN is other"):
        credentials.read(tmp_path, "submit", "other")
    with pytest.raises(Problem, match="already holds submit"):
        credentials.write(tmp_path, "worker", made)
