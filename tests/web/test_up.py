"""`up --web` over a pool's life: tokens, links and certificates through changes, a restart and a restore."""

import hashlib
import ssl
from pathlib import Path

import jwt
import pytest

from condorbox.pool import plan
from tests.support.local import Local
from tests.support.servers import certificate
from tests.support.shell import docker
from tests.support.web import Api, two_free_ports

pytestmark = pytest.mark.web


def shown_at(port, host="127.0.0.1"):
    return ssl.get_server_certificate((host, port), timeout=60)


def published(local):
    found = (each for node in local.inspect().values() for each in (node["HostConfig"]["PortBindings"] or {}).values())
    return sorted((each["HostIp"], int(each["HostPort"])) for (each,) in found)


def test_tokens_and_sessions_outlive_down_and_a_restore_but_not_a_new_secret(local, tmp_path):
    port = two_free_ports()
    url = f"http://127.0.0.1:{port}"
    local.first_up("--user", "ann", "--user", "bob")
    worker = local.ids()["worker-1"]
    for command in (["token", "bob"], ["web"]):
        assert f"condorbox up --name {local.name} --web" in local(*command, check=False).stderr

    assert f"Web interface: {url}" in local("up", "--web", port).stdout and local.status()["web"] == url
    assert local.ids()["worker-1"] == worker and published(local) == [("127.0.0.1", port), ("127.0.0.1", port + 1)]
    for wrong in (["root"], ["bob", "--lifetime", "2y"], ["bob", "--lifetime", "7"]):
        refusal = local("token", *wrong, check=False)
        assert (refusal.returncode, refusal.stdout, refusal.stderr.count("\n")) == (1, "", 1)
    printed = local("token", "bob")
    assert (printed.stdout.count("\n"), printed.stderr) == (1, "")
    page, _, code = local("web", "--user", "ann").stdout.strip().partition("#sign-in=")
    assert page == f"{url}/"
    secrets = {"bob": printed.stdout.strip(), "ann": Api(url, code)("POST", "session", json={}).json()["secret"]}

    def users(at):
        return [Api(at, secret)("GET", "me", status=None).json().get("user") for secret in secrets.values()]

    local("down")
    local("up")
    assert users(url) == ["bob", "ann"]

    local("backup", file := tmp_path / "backup")
    copy, other_port = Local(f"{local.name}-copy"), two_free_ports()
    try:
        assert f"It has --web 127.0.0.1:{port}" in copy("restore", file).stdout
        assert "is in use" in copy("up", check=False).stderr
        copy("up", "--web", other_port)
        assert users(f"http://127.0.0.1:{other_port}") == ["bob", "ann"]
    finally:
        copy("down", "--delete")

    local("up", "--new-secret")
    assert users(url) == [None, None]
    assert Api(url, local("token", "bob").stdout.strip()).get("me")["user"] == "bob"

    job = local.submit.script("true", "+IsNotebook = true\nrequirements = false")
    assert f"ann's job {job.id} needs --web" in local("up", "--no-web", check=False).stderr
    local.submit.as_user(f"condor_rm {job.id}")
    local("up", "--no-web")
    assert published(local) == [] and local.status()["web"] is None


def test_a_real_certificate_is_served_renewed_and_kept_from_users(local, tmp_path):
    port = two_free_ports()
    url = f"https://localhost:{port}"

    def issue():
        """Return the options for a new certificate, the certificate, and a line of its key."""
        files = certificate(tmp_path, "localhost")
        chain, key = (Path(files[name]).read_text() for name in ("certificate", "key"))
        return ["--web-certificate", files["certificate"], "--web-key", files["key"]], chain, key.splitlines()[5]

    def readers(secret):
        """Who can find the key, among the places where the node has it."""
        search = f"find /etc/condorbox /var/lib/htcondor -type f -exec grep -lsF -e '{secret}' {{}} + 2>&- || true"
        return [user for user in ("root", "user1") if local.submit.sh(search, user=user)]

    options, chain, secret = issue()
    assert f"Web interface: {url}" in local.first_up("--web", port, *options).stdout
    assert [shown_at(port), shown_at(port + 1)] == [chain, chain] and readers(secret) == ["root"]
    api, before = Api(url, local("token", "user1").stdout.strip()), local.ids()
    volumes = docker("volume", "ls", "-q", f"--filter=label={plan.POOL_LABEL}={local.name}").split()
    told = [local.inspect(), docker("volume", "inspect", *volumes), local.status(), local("logs").stdout]
    assert secret not in str(told)

    options, chain, secret = issue()
    local("up", *options)
    assert shown_at(port) == chain and local.ids() == before and readers(secret) == ["root"]
    assert api.get("me")["user"] == "user1"

    for file in tmp_path.iterdir():
        file.unlink()
    local("down")
    local("up")
    assert shown_at(port) == chain
    docker("volume", "rm", *docker("volume", "ls", "-q", f"--filter=name={local.name}-options").split())
    local("up")  # as after `docker volume prune`
    assert shown_at(port) == chain

    local("up", "--web-certificate", "none")
    assert Api(f"http://localhost:{port}", api.token).get("me")["user"] == "user1" and readers(secret) == []


def test_any_other_address_gets_the_pools_own_certificate_which_its_tokens_name(pool, local):
    """The address is this machine's on a network of the test's own, so no other machine can call it."""
    port, host = (
        two_free_ports(),
        docker("network", "inspect", pool.network, "-f", "{{(index .IPAM.Config 0).Gateway}}"),
    )
    assert "made its own certificate" in local.first_up("--web", f"{host}:{port}").stdout
    token, own = local("token", "user1").stdout.strip(), shown_at(port, host)
    named = jwt.decode(token, options={"verify_signature": False})["certificate"]
    assert named == hashlib.sha256(ssl.PEM_cert_to_DER_cert(own)).hexdigest()
    local("down")
    local("up")
    assert shown_at(port, host) == own and Api(f"https://{host}:{port}", token).get("me")["user"] == "user1"
