"""A real Firefox, through WebDriver. Playwright drives only its own build of it."""

import subprocess
from contextlib import contextmanager

import requests

from tests.support.shell import conda, wait_for

# Its calls home go to a proxy that does not exist. Loopback never goes through one.
PREFERENCES = {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.proxy.allow_bypass": False}
PREFERENCES |= {f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")}
PREFERENCES |= {f"network.proxy.{scheme}_port": 1 for scheme in ("http", "ssl")}
PREFERENCES |= {"network.dns.disabled": True}


class Window:
    """An element is named by XPath, and is waited for."""

    def __init__(self, driver, program):
        self.url = f"{driver}/session"
        options = {"binary": str(program), "args": ["-headless"], "prefs": PREFERENCES}
        wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": 120_000}}
        self.url += "/" + self.call("POST", "", capabilities={"alwaysMatch": wanted})["sessionId"]

    def call(self, method, path, **body):
        with requests.Session() as session:
            session.trust_env = False
            answer = session.request(method, self.url + path, json=body if method == "POST" else None, timeout=300)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def open(self, url):
        self.call("POST", "/url", url=url)

    def find(self, xpath):
        (element,) = self.call("POST", "/element", using="xpath", value=xpath).values()
        return f"/element/{element}"

    def click(self, xpath):
        self.call("POST", f"{self.find(xpath)}/click")

    def evaluate(self, expression):
        return self.call("POST", "/execute/sync", script=f"return {expression}", args=[])

    def wait_for_text(self, text):
        wait_for(f"the page to show {text}", lambda: text in self.evaluate("document.body.innerText"))


@contextmanager
def window():
    programs = conda("firefox", "firefox", "geckodriver") / "bin"
    with subprocess.Popen([programs / "geckodriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            address = next(line for line in driver.stdout if "Listening on" in line).split()[-1]
            new = Window(f"http://{address}", programs / "FirefoxApp/firefox")
            try:
                yield new
            finally:
                new.call("DELETE", "")
        finally:
            driver.terminate()
