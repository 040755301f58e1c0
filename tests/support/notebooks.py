"""Notebooks, through the API and in a browser. They need the stand-in base `jupyter`."""

import json
import re
import secrets
import ssl

import websocket
from playwright.sync_api import expect

from tests.support import web
from tests.support.shell import wait_for


def state(api, job, *wanted):
    """Wait until the notebook is in one of these states."""
    return wait_for(f"notebook {job}", lambda: (now := api.get(f"notebooks/{job}"))["state"] in wanted and now)


def start(api, **fields):
    """Return the job's id once it is ready."""
    job = api("POST", "notebooks", json=fields).json()["id"]
    if state(api, job, "ready", "ended")["state"] == "ended":
        raise AssertionError(api("GET", f"jobs/{job}/output?stream=error").text)
    return job


def link(api, job):
    """It lets a browser into the notebook, once."""
    made, (host, _, port) = api("POST", f"notebooks/{job}/link").json(), api.url.rpartition(":")
    return (made["origin"] or f"{host}:{int(port) + 1}") + made["path"]


def run_cell(page, code):
    """Return what the code prints. The page is at JupyterLab or on its way. It gets a notebook if it has none."""
    launcher = page.locator(".jp-LauncherCard[data-category=Notebook]:visible")
    cells = page.locator(".jp-Notebook:visible .jp-CodeCell")
    expect(launcher.or_(cells).first).to_be_visible()
    if not cells.count():
        launcher.first.click()
    # JupyterLab drops a cell that is run before it has a kernel. The toolbar says "idle" even then.
    expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")
    cell = cells.nth(cells.count() - 1)
    cell.locator(".cm-content").fill(code)
    cell.locator(".cm-content").press("Shift+Enter")
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[[0-9]+\]"))
    return "".join(cell.locator(".jp-OutputArea-output").all_text_contents()).strip()


class Guest(web.Api):
    """What a browser has once it has followed a link. A path with no slash at its start is below the notebook's."""

    def __init__(self, link):
        super().__init__(link[: link.index("/open/")])
        self.entry = web.Api(self.url)("GET", link.removeprefix(self.url), status=303, allow_redirects=False)
        self.path = self.entry.headers["Location"].removesuffix("lab")
        self.cookie = self.entry.headers["Set-Cookie"].partition(";")[0]

    def __call__(self, method, path, status=200, headers=None, **options):
        whole = path if path.startswith("/") else self.path + path
        return super().__call__(method, whole, status, {"Cookie": self.cookie} | (headers or {}), **options)

    def socket(self, path, **options):
        address = f"ws{self.url.removeprefix('http')}{self.path}{path}"
        options |= {"cookie": self.cookie, "timeout": 120, "sslopt": {"cert_reqs": ssl.CERT_NONE}}
        return websocket.create_connection(address, http_no_proxy=["*"], skip_utf8_validation=True, **options)


class Kernel:
    """Jupyter's own protocol, without a page."""

    def __init__(self, guest, known=None):
        self.id = known or guest("POST", "api/kernels", status=201, json={}).json()["id"]
        self.socket = guest.socket(f"api/kernels/{self.id}/channels")

    def send(self, kind, content, channel="shell"):
        """Yield the kind and the content of each answer."""
        header = {"msg_id": secrets.token_hex(8), "msg_type": kind, "session": "test", "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {}, "content": content, "channel": channel}
        self.socket.send(json.dumps(message))
        while True:
            answer = json.loads(self.socket.recv())
            if answer["parent_header"].get("msg_id") == header["msg_id"]:
                if answer["content"].get("execution_state") == "idle":
                    return
                yield answer["msg_type"], answer["content"]

    def run(self, code):
        answers = list(self.send("execute_request", {"code": code, "silent": False}))
        assert "error" not in dict(answers), dict(answers)["error"]["evalue"]
        return "".join(content["text"] for kind, content in answers if kind == "stream").strip()

    def begin(self, code):
        assert "execute_input" in (kind for kind, _ in self.send("execute_request", {"code": code, "silent": False}))
