"""Nobody gets in who does not belong. Each refusal stands beside what is allowed."""

import base64
import json
import socket
from contextlib import ExitStack

import jwt
import pytest
import requests

from tests.support import web
from tests.support.desks import ANN
from tests.support.shell import wait_for
from tests.support.web import Api

PRIVATE = "ann-private-7f3a"
WAIT = ("sleep", "600")


@pytest.fixture(scope="module")
def site():
    with web.site("--user", "cy:1503") as running:
        yield running


@pytest.fixture(scope="module")
def ann(site):
    return site.api("ann")


@pytest.fixture(scope="module")
def bob(site):
    return site.api("bob")


@pytest.fixture(scope="module")
def anns_job(ann):
    command = ("sh", "-c", f"echo {PRIVATE} $SECRET {{}}; echo {PRIVATE} >&2; exit 3")
    return ann.run(*command, items=[PRIVATE], env={"SECRET": PRIVATE})


def session_of(site, secret):
    return Api(site.url, Api(site.url, secret)("POST", "session").json()["secret"])


def refused(api):
    """An address that has failed often gets 429 in the place of 401."""
    return api("GET", "me", status=None).status_code in (401, 429)


def test_the_service_has_no_rights_and_acts_as_the_user_of_the_token(site, ann, bob):
    node = site.local.submit
    status = node.sh("cat /proc/$(pgrep -f 'entrypoint[.]web.service')/status")
    facts = {name: value.split() for name, _, value in (line.partition(":") for line in status.splitlines())}
    assert facts["Uid"] == facts["Gid"] == ["65519"] * 4 and not facts["Groups"] and int(facts["CapPrm"][0], 16) == 0

    def can(uid, test):
        return node.sh(f"if {test}; then echo yes; fi", user=f"{uid}:{uid}") == "yes"

    keeper = "test -w /var/lib/htcondor/run/web/keeper"
    assert can(65519, keeper) and not can(ANN, keeper)
    for folder in ("run/keys", "home/ann"):
        assert can(0, f"test -x /var/lib/htcondor/{folder}") and not can(65519, f"test -x /var/lib/htcondor/{folder}")
    for api, name in ((ann, "ann"), (bob, "bob")):
        assert api("GET", f"jobs/{api.run('id', '-un')}/output").text == f"{name}\n"


def test_only_a_token_that_the_pool_made_for_a_user_gets_in(site, ann):
    header, payload, signature = ann.token.split(".")
    claims = jwt.decode(ann.token, options={"verify_signature": False})
    as_bob = base64.urlsafe_b64encode(json.dumps(claims | {"client": "bob"}).encode()).decode().rstrip("=")
    readers = site.local.submit.sh("cat ~ann/.condor/tokens.d/*").split()
    assert readers and ann.get("me")["user"] == "ann"
    unsigned, foreign = jwt.encode(claims, None, "none"), jwt.encode(claims, "another pool's key" * 2, "HS256")
    for token in (None, f"{header}.{as_bob}.{signature}", f"{header}.{payload}.", unsigned, foreign, *readers):
        assert refused(Api(site.url, token))


def test_a_session_ends_with_the_token_that_it_came_from(site):
    brief = Api(site.url, site.token("bob", "--lifetime", "10s"))
    session = session_of(site, brief.token)
    renewed = session_of(site, session("POST", "links").json()["secret"])
    assert brief.get("me")["user"] == renewed.get("me")["user"] == "bob"
    wait_for("the token to expire", lambda: refused(brief))
    assert refused(session) and refused(renewed)


def test_a_link_works_once_and_only_to_start_a_session(site):
    link = Api(site.url, site.link("ann").partition("#sign-in=")[2])
    link("GET", "jobs", status=403)
    session, other = session_of(site, link.token), session_of(site, site.link("ann").partition("#sign-in=")[2])
    assert session.get("me")["user"] == "ann"
    assert "works only once" in link("POST", "session", status=None).json()["error"]
    session("DELETE", "session")
    assert refused(session) and other.get("me")["user"] == "ann"


def test_revoke_ends_one_users_tokens_sessions_links_and_streams(site, ann):
    cy = site.api("cy")
    session, link = session_of(site, cy.token), Api(site.url, cy("POST", "links").json()["secret"])
    job = cy.submit(*WAIT)
    stream = cy("GET", f"jobs/{job}/events", stream=True)
    assert session.get("me")["user"] == "cy"
    site.local("revoke", "cy")
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        list(stream.iter_lines())
    assert refused(cy) and refused(session) and "revoked" in link("POST", "session", status=None).text
    assert ann.get("me")["user"] == "ann"
    again = session_of(site, site.link("cy").partition("#sign-in=")[2])
    assert again.get(f"jobs/{job}")["tasks"]["cancelled"] == 0
    again("POST", f"jobs/{job}/cancel")


def test_a_user_sees_that_another_has_a_job_and_nothing_of_it(ann, bob, anns_job):
    reads = [f"jobs/{anns_job}{rest}" for rest in ("", ".0", "/output", "/output?stream=error", "/events")]
    for path in (*reads, "jobs", f"jobs?all_users=true&name={PRIVATE[:9]}"):
        assert PRIVATE[:9] in ann("GET", path).text
    for path in reads:
        assert PRIVATE[:9] not in bob("GET", path, status=403).text
    for method, action in (("POST", "cancel"), ("POST", "retry"), ("PUT", "stdin")):
        bob(method, f"jobs/{anns_job}/{action}", status=403)
    (seen,) = (job for job in bob.get("jobs", all_users="true")["jobs"] if job["id"] == anns_job)
    assert (seen["user"], seen["name"], seen["tasks"]["failed"]) == ("ann", None, 1)
    assert bob.get("jobs", all_users="true", name=PRIVATE[:9])["jobs"] == []
    ann("POST", f"jobs/{anns_job}/cancel")


def test_the_reason_for_a_hold_is_shown_only_to_the_owner(site, ann, bob):
    site.local("shell", "--user", "ann", "condor_submit", "-", input="executable=/bin/true\nhold=true\nqueue")
    job = ann.get("jobs", state="held")["jobs"][0]["id"]
    site.local.submit.sh(f"""condor_qedit {job} HoldReason '"cannot read {PRIVATE}"'""")
    assert PRIVATE in "".join(ann.get("pool")["findings"])
    assert bob.get("pool")["findings"] == [f"job {job}.0 is held. Its owner can see why"]
    ann("POST", f"jobs/{job}/cancel")


def test_a_symlink_leads_only_to_what_its_maker_may_read(site, ann, bob, anns_job):
    anns, job = ann.get(f"jobs/{anns_job}")["task_list"][0]["output"], bob.run("false")
    (task,) = bob.get(f"jobs/{job}")["task_list"]

    def through(target):
        links = (f"ln -sf {target} {task[stream]}" for stream in ("output", "error"))
        site.local("shell", "--user", "bob", "sh", "-ec", "; ".join(["echo his own >~/own", *links]))
        return bob("GET", f"jobs/{job}/output", status=None).text, bob.get(f"jobs/{job}")["failures"][0]["last_lines"]

    assert through("~/own") == ("his own\n", ["his own"])
    key = site.local.submit.sh("ls /var/lib/htcondor/run/keys/SUBMIT-*")
    for target in (anns, key, "/var/lib/htcondor/run/web/certificate.pem", "/proc/self/mem"):
        output, last_lines = through(target)
        assert "Permission denied" in output and last_lines == []


def test_output_is_served_as_text(ann):
    response = ann("GET", f"jobs/{ann.run('echo', '<script>alert(1)</script>')}/output")
    assert response.text == "<script>alert(1)</script>\n"
    assert response.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_a_request_from_another_site_or_for_a_foreign_host_is_refused(site, ann):
    job = {"command": ["true"], "dry_run": True}
    ann("POST", "jobs", json=job, headers={"Origin": site.url, "Sec-Fetch-Site": "same-origin"})
    for origin in ("https://example.org", f"http://127.0.0.1:{site.port + 1}", "null"):
        ann("POST", "jobs", json=job, headers={"Origin": origin}, status=403)
    ann("POST", "jobs", json=job, headers={"Sec-Fetch-Site": "same-site"}, status=403)
    assert "Access-Control-Allow-Origin" not in ann("GET", "me", headers={"Origin": "https://example.org"}).headers

    for path in ("me", "/"):
        ann("GET", path, headers={"Host": f"localhost:{site.port}"})
        for host in (f"example.org:{site.port}", "127.0.0.1.example.org", "localhost.example.org"):
            ann("GET", path, headers={"Host": host}, status=421)


def test_a_users_name_in_a_header_means_nothing_without_a_proxy(site, bob):
    named = {"X-Forwarded-User": "ann", "X-Proxy-Secret": ""}
    Api(site.url)("GET", "me", headers=named, status=401)
    assert bob("GET", "me", headers=named).json()["user"] == "bob"


def raw(site, request):
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as connection:
        connection.sendall(request.encode())
        return connection.recv(65536).decode()


def test_a_request_that_is_too_large_is_refused_before_its_body(site, ann):
    start = f"POST /api/v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: {40 * 2**20}\r\n"
    assert " 413 " in raw(site, f"{start}Authorization: Bearer {ann.token}\r\n\r\n")
    assert " 401 " in raw(site, f"{start}\r\n")
    ann("POST", "jobs/999/retry", data=(b" " * 40_000 for _ in range(2)), status=413)
    ann("POST", "jobs/999/retry", data=iter([b" " * 40_000, b"{}"]), status=404)


def test_a_malformed_request_puts_no_token_in_the_log(site, ann):
    assert " 400 " in raw(site, f"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization : Bearer {ann.token}\r\n\r\n")
    ann.run("true")
    assert ann.token[-40:] not in site.local("logs", "submit").stdout


def test_failed_sign_ins_are_limited_and_a_good_token_still_gets_in(site):
    answers = [Api(site.url, f"guess-{n}")("GET", "me", status=None) for n in range(11)]
    assert answers[-1].status_code == 429 and answers[-1].headers["Retry-After"] == "60"
    assert site.api("bob").get("me")["user"] == "bob"


@pytest.mark.web
def test_one_user_can_have_only_so_many_requests_open(ann, bob):
    job = bob.submit(*WAIT)
    with ExitStack() as streams:
        for _ in range(100):
            streams.enter_context(bob("GET", f"jobs/{job}/events", stream=True))
        assert "100 requests open" in bob("GET", "me", status=429).text
        assert ann.get("me")["user"] == "ann"
    wait_for("the requests to end", lambda: bob("POST", f"jobs/{job}/cancel", status=None).ok)


@pytest.mark.web
def test_a_proxy_is_believed_only_with_its_secret(site):
    with web.site() as own:
        (file := own.lab.share / "proxy-secret").write_text("\ufeffthe-proxys-own-secret\r\n")
        file.chmod(0o600)
        urls = ("--env=WEB_URL=https://Pool.example.org/", "--env=WEB_NOTEBOOK_URL=https://notebooks.example.org")
        own.local("up", f"--env=WEB_PROXY_SECRET_FILE={file}", *urls)
        stranger, proxy = Api(own.url), {"Host": "pool.example.org", "X-Proxy-Secret": "the-proxys-own-secret"}
        as_ann = proxy | {"X-Forwarded-User": "ann"}
        assert stranger("GET", "me", headers=as_ann).json()["user"] == "ann"
        for wrong in ({"X-Proxy-Secret": None}, {"X-Proxy-Secret": "the-proxys-own-secreT"}):
            stranger("GET", "me", headers=as_ann | wrong, status=401)
        for name in (None, "", "root", "condor", "ann, bob"):
            stranger("GET", "me", headers=proxy | {"X-Forwarded-User": name}, status=401)
        job = {"command": ["true"]}
        stranger("POST", "jobs", json=job, headers=as_ann | {"Origin": "https://pool.example.org"})
        stranger("POST", "jobs", json=job, headers=as_ann | {"Origin": "https://notebooks.example.org"}, status=403)
        assert refused(Api(own.url, site.token("ann")))  # of another pool
