"""--web and its certificate: what is refused, what is remembered, and where the key goes."""

import io
import json
import socket
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from condorbox.engine import Machine
from condorbox.pool import certificates, options, plan, up, web
from condorbox.pool.options import Options, Variable
from condorbox.rules.limits import UserLimit
from condorbox.rules.messages import Problem
from tests.support.servers import certificate
from tests.support.shell import run
from tests.support.web import two_free_ports

IMAGES = {name: name for name in plan.IMAGE_OF.values()}
LOCAL, OPEN = Options(web="127.0.0.1:8443"), Options(web="0.0.0.0:8443")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my certificates")
    certificate(folder, "lab.example.org")
    script = """
        openssl genpkey -algorithm rsa -out other.key
        openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out curve.key
        openssl pkey -in key.pem -aes128 -passout pass:word -out locked.key
        openssl rsa -in key.pem -traditional -aes128 -passout pass:word -out locked-old.key
        openssl x509 -in cert.pem -outform der -out cert.der
        openssl x509 -in cert.pem -signkey key.pem -days -1 -out expired.pem
        openssl req -x509 -key key.pem -subj /CN=lab -out nameless.pem
        sed 3d cert.pem >damaged.pem
        openssl req -new -key curve.key -subj /CN=lab -addext 'subjectAltName=DNS:*.example.org,IP:10.0.0.7' |
            openssl x509 -req -CA cert.pem -CAkey key.pem -copy_extensions copy -out issued.pem
        cat issued.pem cert.pem >chain.pem
    """
    run("sh", "-ec", script, cwd=folder)
    return folder


@pytest.fixture
def real(files, monkeypatch):
    monkeypatch.chdir(files)
    return certificates.read("cert.pem", "key.pem")


@pytest.mark.parametrize(
    ("file", "key", "cause"),
    [
        ("missing", None, "--web-certificate missing: No such file"),
        ("cert.pem", ".", "--web-key .: Is a directory"),
        ("/dev/zero", None, "larger than 256 KiB"),
        ("cert.der", "key.pem", "holds no certificate in PEM"),
        ("key.pem", "cert.pem", "holds no certificate in PEM"),
        ("cert.pem", None, "Name the key's file with --web-key"),
        ("cert.pem", "locked.key", "passphrase"),
        ("cert.pem", "locked-old.key", "passphrase"),
        ("cert.pem", "other.key", "the key of another certificate"),
        ("cert.pem", "curve.key", "the key of another certificate"),
        ("expired.pem", "key.pem", "has expired"),
        ("nameless.pem", "key.pem", "names no host"),
        ("damaged.pem", "key.pem", "damaged"),
    ],
)
def test_a_wrong_certificate_names_its_cause(real, file, key, cause):
    with pytest.raises(Problem, match=cause):
        certificates.read(file, key)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_file_may_hold_both_as_windows_saves_it(real, tmp_path, encoding):
    (both := tmp_path / "both.pem").write_text(f"Bag Attributes\n{real.key}\n{real.chain}", encoding, newline="\r\n")
    assert certificates.read(str(both), None) == replace(real, path=str(both))
    assert (real.chain, real.key) == (Path("cert.pem").read_text(), Path("key.pem").read_text())


def test_the_key_is_only_in_the_whole_record_and_in_a_file_of_the_submit_nodes_root(real):
    chosen, secret = replace(LOCAL, web_certificate=real), real.key.splitlines()[2]
    plans = plan.containers("p", IMAGES, chosen)
    told = [chosen.dump(), chosen.shown(), chosen, [*options.changes(LOCAL, chosen)], plans["submit"].settings]
    assert secret not in str(told) and not options.is_whole(chosen.dump())
    assert options.load(whole := chosen.dump(whole=True)) == chosen and options.is_whole(whole)
    assert [seat for seat, each in plans.items() if secret.encode() in each.archive()] == ["submit"]
    with tarfile.open(fileobj=io.BytesIO(plans["submit"].archive())) as tar:
        holders = [each for each in tar if each.isfile() and secret.encode() in tar.extractfile(each).read()]
    assert [(f"/{each.name}", each.mode, each.uid) for each in holders] == [
        (plans["submit"].variables["WEB_KEY_FILE"], 0o600, 0)
    ]


def test_a_renewed_certificate_replaces_no_node(real):
    renewed = certificates.read("chain.pem", "curve.key")
    old, new = (plan.containers("p", IMAGES, replace(OPEN, web_certificate=each))["submit"] for each in (real, renewed))
    assert old.digest("") == new.digest("") and old.live_files != new.live_files
    assert renewed.chain == Path("chain.pem").read_text()


def test_only_loopback_goes_without_tls(real):
    def tls(address, **more):
        chosen = Options(web=options.endpoint(address, "--web"), **more)
        return plan.containers("p", IMAGES, chosen)["submit"].variables["WEB_TLS"]

    assert {tls(each) for each in ("8443", "localhost:8443", "127.0.0.2:80", "[::1]:8443")} == {"no"}
    assert {tls(each) for each in ("0.0.0.0:8443", "[::]:8443", "10.0.0.7:80")} == {"yes"}
    assert tls("8443", web_certificate=real) == "yes"
    with pytest.raises(Problem, match="Use --web"):
        options.variable("WEB_TLS=no")


@pytest.mark.parametrize(("internal", "seat"), [(False, "submit"), (True, "web-relay")])
def test_notebooks_have_the_next_port(internal, seat):
    plans = plan.containers("p", IMAGES, replace(LOCAL, internal=internal))
    assert {name: each.settings["ports"] for name, each in plans.items() if "ports" in each.settings} == {
        seat: {"9621/tcp": ("127.0.0.1", 8443), "9622/tcp": ("127.0.0.1", 8444)}
    }


def test_both_ports_have_to_be_free():
    def check(before=None, **named):
        up._check_against_this_machine(before or Options(), Options(**named), Machine(1, 1, "here", True))

    address = f"127.0.0.1:{(port := two_free_ports())}"
    check(web=address)
    with socket.create_server(("127.0.0.1", port + 1)):
        with pytest.raises(Problem, match=rf"second port \(for notebooks\) 127.0.0.1:{port + 1} is in use"):
            check(web=address)
        check(Options(web=address), web=address)  # the pool itself has them
    with pytest.raises(Problem, match=r"--listen and --web's second port .* name the same port"):
        check(web="127.0.0.1:9617", listen="127.0.0.1:9618")
    with pytest.raises(Problem, match="no next port"):
        options.endpoint("65535", "--web")


def test_a_link_has_a_host_that_the_certificate_is_for(real, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda: "Desk.example.org")
    issued = certificates.read("chain.pem", "curve.key")
    assert (web.url(Options()), web.url(LOCAL)) == (None, "http://127.0.0.1:8443")
    assert web.url(Options(web="[::1]:80")) == "http://[::1]:80"
    assert web.url(replace(OPEN, web_certificate=real)) == "https://lab.example.org:8443"
    assert web.url(replace(OPEN, web_certificate=issued)) == "https://10.0.0.7:8443"
    wildcard = replace(issued, names=issued.names[:1])
    assert web.url(replace(OPEN, web_certificate=wildcard)) == "https://desk.example.org:8443"
    assert web.url(replace(LOCAL, env=(Variable("WEB_URL", " https://a.example.org/"),))) == "https://a.example.org"


def test_a_pool_that_has_served_pages_remembers_that_others_may_hold_tokens(real):
    served = up.choose(None, {"web": LOCAL.web}, reset=False)
    assert up.choose(served, {"web": None}, reset=False).has_listened
    assert not up.choose(None, {}, reset=False).has_listened
    with pytest.raises(Problem, match="Add --web"):
        up.choose(None, {"web_certificate": real}, reset=False)


FIRST = {"format": 1, "base": "lab", "runtime": None, "workers": 2, "gpus": False, "internal": True, "user": ["ann"]}
FIRST |= {"share": [], "cpus": None, "memory": None, "env": [{"name": "A", "value": "b"}], "config": []}
FIRST |= {"metrics": None, "listen": "0.0.0.0:9618", "joined": None}
SECOND = FIRST | {"format": 2, "has_listened": True}
THIRD = SECOND | {"format": 3, "max_time": 60, "image": ["x"], "limit": {"ann": {"cpus": 1, "gpus": None}}}


def test_options_of_every_earlier_format_open_with_no_pages():
    expected = Options("lab", workers=2, internal=True, user=("ann",), env=(Variable("A", "b"),), listen="0.0.0.0:9618")
    expected = replace(expected, has_listened=True)
    later = replace(expected, max_time=60, image=("x",), limit={"ann": UserLimit(cpus=1)})
    texts = [json.dumps(each) for each in (FIRST, SECOND, THIRD)]
    assert list(map(options.load, texts)) == [expected, expected, later] and all(map(options.is_whole, texts))
    with pytest.raises(Problem, match="from a newer condorbox"):
        options.load(json.dumps(THIRD | {"format": 5}))
