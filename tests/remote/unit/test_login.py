"""`login`, against real TLS servers that stand in for a pool, or pose as one."""

import json
import os
import pty
import re
import socket
import sys
from contextlib import contextmanager

import pytest

from condorbox.jobs.resuming import Lost
from condorbox.remote import connection, saved, trust
from condorbox.rules.messages import Problem
from tests.support import laptops, servers
from tests.support.laptops import Laptop, token_for
from tests.support.shell import REPO

ME = b'HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n{"user": "ann"}'
# The command, in a Python that has lost what Windows lacks. The libraries have been loaded as for Linux by then.
AS_ON_WINDOWS = """
import asyncio, getpass, os, select, signal, socket, sys, enum, click, docker, rich.console
for name in ("fcntl", "pwd", "grp", "resource", "termios", "tty", "pty"):
    sys.modules[name] = None
for module, names in {
    os: "getuid geteuid getgid getgroups pread fork uname statvfs lchown O_NOFOLLOW O_NONBLOCK O_DIRECTORY",
    select: "poll epoll select", socket: "AF_UNIX",
    signal: "SIGHUP SIGPIPE SIGKILL SIGALRM SIGWINCH SIGQUIT SIGUSR1 pthread_kill",
}.items():
    for name in names.split():
        delattr(module, name)
signal.Signals = enum.IntEnum("Signals", {"SIGINT": 2, "SIGTERM": 15})
select.select = lambda sockets, *rest: sys.exit("on Windows, select takes only sockets")
sys.platform = "win32"
from condorbox.__main__ import main
main()
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return servers.certificate(tmp_path_factory.mktemp("real"), "localhost")


@pytest.fixture(scope="module")
def forged(tmp_path_factory):
    return servers.certificate(tmp_path_factory.mktemp("forged"), "localhost")


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


@contextmanager
def server(tls, answer=lambda _request: ME):
    """Yield its URL, and a list of all that it has been sent."""
    heard = []

    def handle(line):
        request = b""
        while not is_whole(request) and (more := line.recv(65536)):
            request += more
        heard.extend(filter(None, [request.decode(errors="replace")]))
        line.sendall(answer(request))

    def is_whole(request):
        head, gap, body = request.partition(b"\r\n\r\n")
        return gap and body.endswith(b"\r\n0\r\n\r\n" if b"chunked" in head else b"}" * head.startswith(b"POST"))

    with laptops.listening(handle, **tls) as port:
        yield f"{'https' if tls else 'http'}://localhost:{port}", heard


def me(url, token):
    return connection.Connection(saved.Login(url, token)).call("GET me")["user"]


def test_an_impostor_is_sent_nothing_even_if_an_authority_vouches_for_it(laptop, real, forged):
    token = token_for(real["certificate"])
    laptop.variables["SSL_CERT_FILE"] = forged["certificate"]
    with server(forged) as (url, heard):
        assert "the token was not sent" in laptop.login(url, token, status=1).stderr
    assert heard == [] and laptops.files(laptop.home) == {}
    with server(real) as (url, heard):
        assert "You are ann" in laptop.login(url, token).stdout
    assert f"Bearer {token}" in heard[0]


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_token_with_no_fingerprint_needs_an_authority_and_the_right_name(real, monkeypatch, variable):
    with server(real) as (url, heard):
        with pytest.raises(Problem, match="is not trusted"):
            me(url, token_for())
        monkeypatch.setenv(variable, real["certificate"])
        with pytest.raises(Problem, match="is not trusted"):
            me(url.replace("localhost", "127.0.0.1"), token_for())
        assert heard == [] and me(url, token_for()) == "ann"


def test_the_fingerprint_is_checked_through_a_proxy(real, forged, monkeypatch):
    def tunnel(line):
        asked.append(line.recv(65536).decode())
        line.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as far:
            laptops.join(line, far)

    asked, token = [], token_for(real["certificate"])
    with laptops.listening(tunnel) as port:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}"), monkeypatch.setenv("no_proxy", "localhost")
        with server(forged) as (url, heard), pytest.raises(Problem, match="the token was not sent"):
            me("https://pool.invalid", token)
        assert heard == []
        with server(real) as (url, heard):
            assert me("https://pool.invalid", token) == "ann"
    assert len(asked) == 2 and token not in "".join(asked)


def test_plain_http_is_for_loopback_alone_and_passes_no_proxy(real, monkeypatch):
    with server({}) as (url, heard), server({}) as (proxy, overheard):
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy), monkeypatch.setenv("no_proxy", "")
        for where, token in ((url, token_for(real["certificate"])), ("http://pool.invalid", token_for())):
            with pytest.raises(Problem, match="has no TLS"):
                me(where, token)
        assert heard == [] and me(url, token_for()) == "ann" and overheard == []


def test_no_redirect_is_followed():
    with server({}) as (elsewhere, heard):
        moved = f"HTTP/1.1 307 Moved\r\nLocation: {elsewhere}/api/v1/me\r\nContent-Length: 0\r\n\r\n".encode()
        with server({}, lambda _: moved) as (url, _), pytest.raises(Problem, match="answers 307"):
            me(url, token_for())
    assert heard == []


@pytest.mark.parametrize("answer", [b"", ME[:25], ME[:-3], b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n"])
def test_a_lost_answer_is_asked_for_again_until_patience_ends(answer, capsys):
    answers = [ME, answer, answer, answer]
    with server({}, lambda _: answers.pop()) as (url, _):
        with pytest.raises(Lost):
            connection.Patience(0).repeat(lambda: me(url, token_for()))
        assert connection.Patience().repeat(lambda: me(url, token_for())) == "ann"
    assert capsys.readouterr().err.count("Trying again for up to 10 minutes") == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_token_is_stored_for_its_owner_alone_until_logout(laptop, encoding):
    token, stored = token_for(), laptop.home / ".config/condorbox/login.json"
    pasted = f' "{token[:30]}\r\n  {token[30:]}" \r\n'.encode(encoding)
    with server({}) as (url, _):
        done = laptop.login(f" {url}/jobs/12 ", pasted, text=False, before="umask 0")
    assert json.loads(stored.read_text()) == {"format": 1, "url": url, "token": token}
    assert (stored.stat().st_mode, stored.parent.stat().st_mode) == (0o100600, 0o40700)
    assert token.encode() not in done.stdout + done.stderr
    assert f"logged in to {url}" in laptop("jobs", "--user=bob", status=1).stderr
    assert f"The pool at {url} takes only the job commands" in laptop("status", status=1).stderr
    laptop("logout")
    assert laptops.files(laptop.home) == {} and "condorbox login URL" in laptop("jobs", status=1).stderr


def test_the_prompt_hides_a_token_that_is_pasted_in_several_lines(laptop):
    (ours, theirs), token = pty.openpty(), token_for()
    with server({}) as (url, heard), laptop.start("login", url, stdin=theirs) as login:
        assert login.stderr.read(16) == b"Paste your token"
        os.write(ours, f"{token[:40]}\n{token[40:-5]}\n{token[-5:]}\n".encode())
        assert login.wait() == 0 and token in heard[0]
    os.write(theirs, b"all")
    assert os.read(ours, 4096) == b"all"
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize(
    "token",
    ["", "password", token_for()[:-1], token_for() * 2, f"e30.W10.{'a' * 43}"],
    ids=["nothing", "a password", "cut off", "twice", "no claims"],
)
def test_a_part_of_a_token_is_refused_before_any_call(token):
    with pytest.raises(Problem, match="not a whole token"):
        trust.checks("https://pool.invalid", token)


def test_an_address_is_taken_as_it_is_typed():
    assert {trust.address(each) for each in ("lab:8443", "HTTPS://Lab:8443/", "lab:8443/#a")} == {"https://lab:8443"}
    assert trust.address("[::1]:8443") == "https://[::1]:8443"
    for typed in ("", "ftp://lab", "https://ann@lab", "lab:port", "a b", "a..b"):
        with pytest.raises(Problem, match="not a pool's address"):
            trust.address(typed)


def test_a_job_runs_from_a_python_that_lacks_what_windows_lacks(tmp_path, real):
    task = dict.fromkeys(["item", "exit_code", "reason", "starts", "seconds", "cpu_seconds", "peak_memory", "output"])
    task |= {"id": "7.0", "user": "ann", "state": "failed", "signal": "SIGKILL", "error": None}
    counts = dict.fromkeys(["waiting", "running", "held", "succeeded", "cancelled"], 0) | {"failed": 1}
    job = dict.fromkeys(["name", "submitted", "peak_memory", "busy_cpus", "cpus", "memory"]) | task
    events = [{"output": "AAr/"}, {"job": job | {"id": "7", "tasks": counts}}, {"task": task}, {"end": True}]
    fields = {"user": "ann", "folder": "/there", "id": "7", "notes": [], "upload": None, "secret": "a.b"}

    def answer(request):
        body = "".join(f"{json.dumps(each)}\n" for each in (events if b"/events" in request[:40] else [fields]))
        return f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()

    laptop = Laptop(tmp_path, (sys.executable, "-c", AS_ON_WINDOWS))
    laptop.write("train.py", "the script")
    assert "notebook" in laptop("--help").stdout
    with server(real, answer) as (url, heard):
        laptop.login(url, token_for(real["certificate"]))
        assert laptop("run", "python", "*.py", text=False, status=137).stdout == b"\0\n\xff"
        assert laptop("web").stdout == f"{url}/#sign-in=a.b\n"
    assert "the script" in heard[2] and '["python", "*.py"]' in heard[3]


@pytest.mark.parametrize("typed", ["up --share .", "jobs", "shell ls -h", "share add .", "build.py"])
def test_on_windows_a_command_that_needs_an_engine_names_wsl_and_login(tmp_path, typed):
    program = AS_ON_WINDOWS
    if typed == "build.py":
        program = f"import runpy, sys; sys.platform = 'win32'; runpy.run_path('{REPO}/build.py', run_name='__main__')"
    done = Laptop(tmp_path, (sys.executable, "-c", program))(*typed.split(), status=1)
    assert re.fullmatch("condorbox: .*WSL2.*condorbox login URL\n", done.stderr)


def test_a_token_on_the_command_line_is_not_printed(laptop):
    done = laptop("login", "https://localhost:1", token := token_for(), status=1)
    assert "asks for the token" in done.stderr and token not in done.stdout + done.stderr


def test_a_stream_that_is_cut_off_is_told_in_words(real):
    with server(real, lambda _request: b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n") as (url, _):
        pool = connection.Connection(saved.Login(url, token_for(real["certificate"])))
        with pytest.raises(Lost, match=r"the connection was closed$"):
            list(pool.stream("GET events", connection.Patience()))
