"""Notebooks on a pool of `up`, with real JupyterLab. Each refusal stands beside the same request being allowed."""

import base64
import json
import random
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import websocket
from playwright.sync_api import expect

from tests.support import browser, notebooks, web
from tests.support.laptops import Laptop
from tests.support.notebooks import Guest, Kernel
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.web
IDLE = 12
AWAIT_A_FILE = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.1)"
LISTENING = """
import psutil
for each in psutil.Process().parent(), psutil.Process():
    print([found.laddr.ip for found in each.net_connections() if found.status == "LISTEN"], end=" ")
"""
REFUSED = "The notebook cannot be opened"


@pytest.fixture(scope="module")
def site():
    with web.site(base="jupyter") as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as started:
        yield started


def wait_for_free_slots(api):
    """An ssh that had been left behind would keep its slot for longer."""
    wait_for("the slots to be free", lambda: api.get("pool")["cpus"]["used"] == 0, timeout=60)


@pytest.fixture
def ann(site):
    """After each test her jobs are cancelled, which has to free their slots and end their tunnels."""
    yield site.api("ann")
    for user in ("ann", "bob"):
        api = site.api(user)
        for job in api.get("jobs", state="active")["jobs"]:
            api("POST", f"jobs/{job['id']}/cancel")
    wait_for_free_slots(api)
    wait_for("the tunnels to end", lambda: not site.local.submit.sh("pidof ssh || :"))
    site.local.submit.sh("rm -rf /var/lib/htcondor/home/*/.jupyter")  # or the next page would open this test's tabs


def opened(api, **fields):
    job = notebooks.start(api, **fields)
    return job, Guest(notebooks.link(api, job))


def test_the_command_opens_a_notebook_with_what_was_asked_for(site, ann, chromium):
    desk = site.lab.desk("ann")
    desk.write("data.csv", "1,2")
    done = desk("notebook", "--cpus", 2, "--idle", "90m", "--env", "STUDY=two words")
    job = re.search(r"the notebook is job ([0-9]+)", done.stderr)[1]
    assert "idle for 1h30m" in done.stderr and f"condorbox cancel {job} --name {site.local.name}" in done.stderr
    with browser.new_page(chromium) as page:
        page.goto(done.stdout.strip())
        code = "import os; print(*map(os.getenv, ('USER', 'OMP_NUM_THREADS', 'STUDY')), os.getcwd())"
        assert notebooks.run_cell(page, code) == f"ann 2 two words {desk.folder}"
        expect(page.locator(".jp-DirListing")).to_contain_text("data.csv")
        expect(
            page.locator(".jp-DebuggerBugButton, #jp-debugger-sidebar, [data-id=jp-debugger-sidebar]")
        ).to_have_count(0)
        page.keyboard.press("Control+s")
        page.get_by_role("dialog").get_by_role("button", name="Rename").click()
        wait_for("the save", lambda: "two words" in (desk.folder / "Untitled.ipynb").read_text(), timeout=10)
        assert {address.split("/")[2] for address in page.requested if address.startswith("http")} == {
            f"127.0.0.1:{port}" for port in (site.port, site.port + 1)
        }
        desk("cancel", job)
        assert notebooks.state(ann, job, "ended")["message"] == "the notebook was cancelled"
        wait_for_free_slots(ann)
        page.reload()
        expect(page.get_by_text("The notebook was cancelled")).to_be_visible()
    assert "two words" in (desk.folder / "Untitled.ipynb").read_text()
    assert ann.get(f"jobs/{job}")["is_notebook"]


def test_it_starts_in_the_home_unless_a_folder_is_shared_or_named(site, ann, tmp_path):
    def folder_of(done):
        return ann.get(f"jobs/{re.search(r'is job ([0-9]+)', done.stderr)[1]}")["request"]["folder"]

    desk, home = site.lab.desk("ann"), ann.get("me")["home"]
    assert folder_of(desk("notebook", "--folder", f"{desk.folder}/", cwd=tmp_path)) == str(desk.folder)
    assert folder_of(desk("notebook", cwd=tmp_path)) == home
    assert "has no folder" in desk("notebook", "--folder", tmp_path, status=1).stderr
    ann.run("ln", "-s", "/tmp", "elsewhere")
    for folder, cause in (("/tmp", "could be lost"), ("~/elsewhere", "could be lost"), ("~/none", "has no folder")):
        assert cause in ann("POST", "notebooks", status=400, json={"folder": folder}).json()["error"]


@pytest.mark.parametrize("folder", ["", "/my study"])
def test_a_laptop_gets_a_notebook_in_its_users_home(site, ann, chromium, tmp_path, folder):
    """A shell puts the laptop's own home in the place of a ~."""
    laptop = Laptop(tmp_path)
    laptop.login(site.url, ann.token)
    ann.run("mkdir", "-p", "my study")
    with browser.new_page(chromium) as page:
        page.goto(laptop("notebook", *["--folder", f"{laptop.home}{folder}"] * bool(folder)).stdout.strip())
        assert notebooks.run_cell(page, "import os; print(os.getcwd())") == ann.get("me")["home"] + folder


def test_it_says_why_it_waits_and_ctrl_c_cancels_it(site, ann):
    ann.wait_for(ann.submit("sleep", "600", cpus=4), "running")
    with site.lab.desk("ann").start("notebook", text=True) as command:
        job = re.search(r"job ([0-9]+) has not started: it \w+", command.stderr.readline())[1]
        assert ann.get(f"notebooks/{job}")["state"] == "waiting"
        command.send_signal(signal.SIGINT)
        assert command.wait() == 130
    ann.wait_for(job, "cancelled")


def test_an_image_without_jupyterlab_says_so_and_the_users_own_is_found(site, ann):
    without = {"PATH": "/usr/bin:/bin"}
    said = site.lab.desk("ann")("notebook", "--env", f"PATH={without['PATH']}", status=1).stderr
    assert "this image has no JupyterLab" in said and "pip install --user jupyterlab" in said
    job = re.search(r"job ([0-9]+)", said)[1]
    assert ann.get(f"notebooks/{job}")["message"] in said
    assert "no JupyterLab" in ann("POST", f"notebooks/{job}/link", status=410).text

    ann.run("sh", "-c", "mkdir -p .local/bin && cp /usr/local/bin/jupyter-lab .local/bin")
    assert Kernel(opened(ann, env=without)[1]).run("print(6 * 7)") == "42"
    ann.run("rm", ".local/bin/jupyter-lab")


def test_only_a_notebook_is_taken_for_one_and_a_repeat_finds_the_first(ann):
    assert "is not a notebook" in ann("GET", f"notebooks/{ann.run('true')}", status=400).text
    ann("GET", "notebooks/999999", status=404)
    first, again = (ann("POST", "notebooks", json={"key": "k" * 16}).json()["id"] for _ in range(2))
    assert first == again and ann.get(f"notebooks/{first}")["idle_seconds"] == 3600


def test_another_user_is_refused_in_a_browser(site, ann, chromium):
    (job, guest), bob = opened(ann), site.api("bob")
    bobs_job, bobs = opened(bob)
    guest("GET", "api/contents")
    bobs("GET", "api/contents")
    bob("GET", f"notebooks/{job}", status=403)
    bob("POST", f"notebooks/{job}/link", status=403)
    assert "is ann's" in bobs("GET", f"{guest.path}api/contents", status=403).json()["message"]
    swapped = notebooks.link(bob, bobs_job).replace(f"/open/{bobs_job}", f"/open/{job}").removeprefix(bobs.url)
    bobs("GET", swapped, status=403)
    with browser.signed_in(chromium, site, "bob") as page:
        assert page.goto(f"{guest.url}{guest.path}lab").status == 403
        expect(page.get_by_role("heading")).to_have_text(REFUSED)
        expect(page.get_by_role("link")).to_have_attribute("href", f"{site.url}/jobs/{job}")
        page.goto(f"{site.url}/jobs/{bobs_job}/notebook")
        assert notebooks.run_cell(page, "!id -un") == "bob"


def test_another_user_is_refused_on_the_worker_and_on_the_submit_node(site, ann):
    (_, guest), bob = opened(ann), site.api("bob")
    where = "import os; print(os.environ['_CONDOR_SCRATCH_DIR'], get_ipython().kernel.parent.ip)"
    sandbox, of_the_kernel = (kernel := Kernel(guest)).run(where).split()
    sockets = f"{sandbox}/.condor_notebook/socket", f"{of_the_kernel}-1"
    knock = "import socket, sys; print(*(socket.socket(socket.AF_UNIX).connect_ex(each) for each in sys.argv[1:]))"

    def output(api, *command):
        return api("GET", f"jobs/{api.run(*command)}/output").text

    assert output(ann, "python3", "-c", knock, *sockets).split() == ["0", "0"]
    assert output(bob, "python3", "-c", knock, *sockets).split() == ["13", "13"]
    tunnels = site.local.submit.sh("ls -t /var/lib/htcondor/run/tmp/notebooks-*/*.socket").split()[:1]
    for user, expected in (("ann", "0"), ("bob", "13")):
        assert site.local.submit.run("python3", "-c", knock, *tunnels, user=user).stdout.strip() == expected

    # ipykernel keeps one port on loopback, where its own forks deliver their output with a secret. It sends nothing.
    assert kernel.run(LISTENING) == "[] ['127.0.0.1']"
    public = output(bob, "ps", "axww") + site.local.submit.sh("ps; condor_q -allusers -long", user="bob")
    assert "jupyter-lab" in public and "IsNotebook = true" in public and guest.path.split("/")[3] not in public


def test_a_link_works_once_and_its_cookie_is_for_notebooks_alone(site, ann):
    job = notebooks.start(ann)
    guest = Guest(link := notebooks.link(ann, job))
    assert "works only once" in guest("GET", link.removeprefix(guest.url), status=401).text
    flags = set(guest.entry.headers["Set-Cookie"].split("; ")[1:])
    assert flags == {"HttpOnly", "SameSite=Lax", f"Path={guest.path}"}
    secret = guest.cookie.partition("=")[2]
    web.Api(site.url, secret)("GET", "jobs", status=403)
    guest("GET", "api/contents", status=403, headers={"Cookie": guest.cookie.replace(secret, ann.token)})
    guest("GET", "api/contents", status=401, headers={"Cookie": guest.cookie[:-4]})
    guest("GET", "api/contents", headers={"Cookie": f"{guest.cookie}; {guest.cookie[:-4]}"})


def test_a_notebooks_script_cannot_use_the_pools_session(site, ann, chromium):
    job = notebooks.start(ann)
    ask = """([url, secret]) => fetch(url, {method: "POST", headers: secret ? {Authorization: `Bearer ${secret}`} : {}})
        .then(answer => answer.status, () => "blocked")"""
    cancel = f"{site.url}/api/v1/jobs/{job}/cancel"
    with browser.signed_in(chromium, site, "ann") as page:
        (session,) = re.findall(r"eyJ[\w.-]+", page.evaluate("JSON.stringify(localStorage)"))
        page.goto(f"{site.url}/jobs/{job}/notebook")
        expect(page.locator(".jp-Launcher")).to_be_visible()
        assert "eyJ" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
        assert [page.evaluate(ask, [cancel, secret]) for secret in (None, session)] == ["blocked", "blocked"]
        assert page.evaluate(ask, [f"/api/v1/jobs/{job}/cancel", session]) == 404
        with page.expect_popup() as popup:
            page.evaluate("url => { window.pool = open(url) }", site.url)
        browser.expect_user(popup.value, "ann")
        assert page.evaluate("() => { try { return pool.localStorage.length } catch { return 'shut' } }") == "shut"
        assert ann.get(f"notebooks/{job}")["state"] == "ready"
        assert popup.value.evaluate(ask, [cancel, session]) == 200


def test_another_origin_cannot_use_a_notebook_but_can_lead_to_it(site, ann, chromium):
    desk = site.lab.desk("ann")
    desk.write("secret.js", "window.secret = 42")
    job, guest = opened(ann, folder=str(desk.folder))
    load = """url => new Promise(done => document.head.append(Object.assign(document.createElement("script"),
        {src: url, onload: () => done(window.secret), onerror: () => done("blocked")})))"""
    script = f"{guest.url}{guest.path}files/secret.js"
    with browser.new_page(chromium) as page:
        page.goto(f"http://localhost:{site.port}/")  # to a browser, another site than 127.0.0.1
        page.evaluate("link => { location = link }", notebooks.link(ann, job))
        expect(page.locator(".jp-Launcher")).to_be_visible()
        assert page.evaluate(load, script) == 42
    with browser.new_page(chromium, bypass_csp=True) as page:
        page.goto(notebooks.link(ann, job))
        page.goto(site.url)  # another port of the same site, so the cookie is sent
        assert page.evaluate(load, script) == "blocked"
    assert "frame-ancestors 'self'" in guest("GET", "lab").headers["Content-Security-Policy"]
    for origin, status in ((site.url, 403), (guest.url, 201)):
        guest("POST", "api/contents", status, {"Origin": origin}, json={"type": "file"})
    guest.socket("api/events/subscribe", origin=guest.url).close()
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        guest.socket("api/events/subscribe", origin=site.url)


ECHO = """
from tornado.web import RequestHandler

class Echo(RequestHandler):
    def get(self):
        for name in ("Set-Cookie", "Service-Worker-Allowed", "Access-Control-Allow-Origin", "ETag"):
            self.set_header(name, "a=b; Path=/")
        self.write(dict(self.request.headers))

def _load_jupyter_server_extension(server):
    server.web_app.add_handlers(".*", [(server.base_url + "echo", Echo)])
"""


def test_no_credential_reaches_a_notebook_whose_config_cannot_open_it(site, ann):
    desk = site.lab.desk("ann")
    desk.write("echo.py", ECHO)
    opening = {"ip": "0.0.0.0", "port": 9999, "base_url": "/own/", "jpserver_extensions": {"echo": True}}
    config = {"ServerApp": opening, "IdentityProvider": {"token": "own"}, "KernelManager": {"transport": "tcp"}}
    desk.write("jupyter_server_config.json", json.dumps(config))
    _, guest = opened(ann, env={"PYTHONPATH": str(desk.folder), "JUPYTER_CONFIG_DIR": str(desk.folder)})
    sent = {"Authorization": "Bearer hush", "X-Proxy-Secret": "hush", "Cookie": f"proxy=hush; {guest.cookie}"}
    answer = guest("GET", "echo", headers=sent | {"Accept-Language": "cy"})
    assert answer.json()["Accept-Language"] == "cy" and not re.search("hush|eyJ", answer.text)
    assert [name.lower() for name, value in answer.headers.items() if value == "a=b; Path=/"] == ["etag"]
    assert Kernel(guest).run("print(get_ipython().kernel.parent.transport)") == "ipc"


def test_large_files_large_outputs_and_many_requests_pass(site, ann):
    desk, data = site.lab.desk("ann"), random.Random(0).randbytes(20 * 1024**2)
    _, guest = opened(ann, folder=str(desk.folder))
    name, content = "a b%20%C3%A9%23.bin", {"type": "file", "format": "base64"}
    guest("PUT", f"api/contents/{name}", 201, json=content | {"content": base64.b64encode(data).decode()})
    assert (desk.folder / "a b é#.bin").read_bytes() == data == guest("GET", f"files/{name}").content
    assert guest("GET", f"api/contents/{name}?content=0").json()["size"] == len(data)
    shown = Kernel(guest).send("execute_request", {"code": "display({'a/b': 'x' * 10**7}, raw=True)", "silent": False})
    assert len(dict(shown)["display_data"]["data"]["a/b"]) == 10**7
    with ThreadPoolExecutor(150) as threads:
        assert all(threads.map(lambda _: guest("GET", "api/status").ok, range(300)))


def test_what_is_sent_just_before_a_web_socket_closes_arrives(site, ann):
    """The padding keeps the command on its way for longer. Jupyter ignores it."""
    desk = site.lab.desk("ann")
    _, guest = opened(ann, folder=str(desk.folder))
    name = guest("POST", "api/terminals").json()["name"]
    for number in range(20):
        terminal = guest.socket(f"terminals/websocket/{name}")
        terminal.send(json.dumps(["padding", "x" * 10**6]))
        terminal.send(json.dumps(["stdin", f"touch typed-{number}\r"]))
        terminal.close()
    wait_for("every command", lambda: len(list(desk.folder.glob("typed-*"))) == 20, timeout=60)


def test_a_client_that_vanishes_leaves_no_connection_to_its_kernel(ann):
    _, guest = opened(ann)
    kernel = Kernel(guest)

    def connections():
        return guest("GET", f"api/kernels/{kernel.id}").json()["connections"]

    assert kernel.run("print(1)") == "1" and connections() == 1
    kernel.socket.shutdown()
    wait_for("the connection to end", lambda: connections() == 0, timeout=60)


def wait_until_it_is_cut(socket):
    with suppress(websocket.WebSocketConnectionClosedException, ConnectionError):
        while socket.recv():
            pass


def test_signing_out_and_revoke_cut_an_open_web_socket(site, ann):
    bob, session = site.api("bob"), web.Api(site.url, ann("POST", "session").json()["secret"])
    (job, by_token), bobs = opened(ann), Kernel(opened(bob)[1])
    by_session = Guest(notebooks.link(session, job))
    first, second = Kernel(by_token), Kernel(by_session)
    assert second.run("print(1)") == "1"
    session("DELETE", "session")
    wait_until_it_is_cut(second.socket)
    wait_for("the refusal", lambda: by_session("GET", "api/status", None).status_code == 401)
    assert first.run("print(2)") == "2"

    site.local("revoke", "ann")
    wait_until_it_is_cut(first.socket)
    wait_for("the refusal", lambda: by_token("GET", "api/status", None).status_code == 401)
    assert notebooks.state(site.api("ann"), job, "ended")["message"] == "the notebook was cancelled"
    assert bobs.run("print(3)") == "3"


def test_it_ends_when_idle_even_with_a_tab_open_but_not_while_it_is_used(site, ann, chromium):
    """The three that are in use start first, so they would end first."""
    desk = site.lab.desk("ann")
    fields = {"idle": IDLE, "folder": str(desk.folder)}
    with_a_cell, guest = opened(ann, **fields)
    (kernel := Kernel(guest)).begin(AWAIT_A_FILE.format("never"))
    list(kernel.send("create_subshell_request", {}, "control"))  # after which Jupyter calls the kernel idle
    kernel.socket.close()
    printing, guest = opened(ann, **fields)
    terminal = guest.socket(f"terminals/websocket/{guest('POST', 'api/terminals').json()['name']}")
    terminal.send(json.dumps(["stdin", "while sleep 1; do date; done\r"]))
    terminal.close()
    (edited, editor), is_done = opened(ann, **fields), threading.Event()

    def keep_saving():
        while not is_done.wait(1):
            editor("PUT", "api/contents/notes.md", None, json={"type": "file", "format": "text", "content": "x"})

    with ThreadPoolExecutor() as threads, browser.new_page(chromium) as page:
        try:
            threads.submit(keep_saving)
            unused, guest = opened(ann, **fields)
            Kernel(guest).begin(AWAIT_A_FILE.format("loaded"))
            page.goto(notebooks.link(ann, unused))
            assert notebooks.run_cell(page, "print(1)") == "1"
            desk.write("loaded", "")
            assert notebooks.state(ann, unused, "ended")["message"].endswith(f"since it was idle for {IDLE}s")
            assert [ann.get(f"notebooks/{job}")["state"] for job in (with_a_cell, printing, edited)] == ["ready"] * 3
        finally:
            is_done.set()
    assert ann.get(f"jobs/{unused}")["tasks"]["succeeded"] == 1
    ann("POST", f"jobs/{printing}/cancel")
    desk.write("never", "")
    for job in (with_a_cell, edited):
        assert "was idle" in notebooks.state(ann, job, "ended")["message"]
    wait_for_free_slots(ann)


def test_a_notebook_can_be_retried_and_shut_down_from_jupyterlab(ann):
    job, before = opened(ann)
    ann("POST", f"jobs/{job}/cancel")
    notebooks.state(ann, job, "ended")
    ann("POST", f"jobs/{job}.0/retry", json={"cpus": 2})
    notebooks.state(ann, job, "ready")
    guest = Guest(notebooks.link(ann, job))
    assert Kernel(guest).run("import os; print(os.getenv('OMP_NUM_THREADS'))") == "2"
    assert "started again" in before("GET", "api/status", status=410).text
    guest("POST", "api/shutdown", None)
    assert notebooks.state(ann, job, "ended")["message"] == "the notebook was shut down"


def test_a_kernel_outlives_a_restart_of_the_submit_node(site, ann):
    job, guest = opened(ann)
    (kernel := Kernel(guest)).run("kept = 42")
    docker("restart", site.local.submit.container)
    wait_for("the API", lambda: web.answers(ann))
    wait_for("the notebook", lambda: guest("GET", "api/status", None).ok)
    assert Kernel(guest, kernel.id).run("print(kept)") == "42"
    guest("POST", "api/shutdown", None)
    notebooks.state(ann, job, "ended")
