"""A lab's pool with the web, and its API as one user."""

import json
import random
import socket
from contextlib import contextmanager, suppress

import requests
import urllib3

from tests.support import desks
from tests.support.shell import wait_for

urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)


def two_free_ports():
    """The first of them. They are below those that the kernel hands out, so no connection takes one meanwhile."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        try:
            with socket.create_server(("", port)), socket.create_server(("", port + 1)):
                return port
        except OSError:
            continue


class Api:
    def __init__(self, url, token=None):
        self.url, self.token = url, token

    def __call__(self, method, path, status=200, headers=None, **options):
        """A path that does not start with a slash is below /api/v1."""
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        url = self.url + (path if path.startswith("/") else f"/api/v1/{path}")
        with requests.Session() as session:
            session.trust_env = False
            response = session.request(
                method, url, headers=own | (headers or {}), verify=False, **{"timeout": 120} | options
            )
        assert status in (None, response.status_code), f"{method} {path}: {response.status_code} {response.text}"
        return response

    def get(self, path, **query):
        return self("GET", path, params=query).json()

    def submit(self, *command, **fields):
        return self("POST", "jobs", json={"command": command, **fields}).json()["id"]

    def events(self, job, **query):
        return [json.loads(line) for line in self("GET", f"jobs/{job}/events", params=query).text.split("\n") if line]

    def run(self, *command, **fields):
        """Return the job's id once it has ended."""
        self.events(job := self.submit(*command, **fields))
        return job

    def wait_for(self, job, state):
        wait_for(f"job {job} to be {state}", lambda: self.get(f"jobs/{job}")["tasks"][state])


def answers(api):
    with suppress(requests.ConnectionError):
        return api("GET", "me", status=None).ok
    return False


class Site:
    def __init__(self, lab, port):
        self.lab, self.local, self.port, self.url = lab, lab.local, port, f"http://127.0.0.1:{port}"

    def token(self, user, *options):
        return self.local("token", user, *options).stdout.strip()

    def api(self, user):
        return Api(self.url, self.token(user))

    def link(self, user):
        """It signs a browser in once."""
        return self.url + self.local.submit.sh(f"condorbox-node sign-in {user}")


@contextmanager
def site(*options, base="debian12"):
    """On loopback, for ann and bob."""
    port = two_free_ports()
    with desks.lab("--web", port, *options, base=base) as lab:
        yield Site(lab, port)
