"""Requests to a pool's API, and how long to go on trying when it does not answer."""

import json
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import IncompleteRead
from typing import Any, TypeVar
from urllib.parse import unquote, urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from condorbox.jobs.archives import CHUNK
from condorbox.jobs.resuming import Lost
from condorbox.remote import trust
from condorbox.remote.saved import Login
from condorbox.rules.messages import Problem, say

T = TypeVar("T")
PATIENCE, BRIEFLY = 600, 3  # seconds: for what must not be lost, and for what can simply be asked again
CONNECT_SECONDS, ANSWER_SECONDS, STEADY_SECONDS, LONGEST_PAUSE = 15, 120, 10, 5
LONGEST_ANSWER = 256 * 1024**2


class Unreached(Lost):
    """The request has not been sent."""


class Patience:
    def __init__(self, seconds: float = PATIENCE) -> None:
        self.seconds, self.lost_at = seconds, 0.0

    def renew(self) -> None:
        self.lost_at = 0

    def goes_on(self, loss: Lost) -> bool:
        """After a pause."""
        if not self.lost_at:
            self.lost_at = time.monotonic()
            if self.seconds > BRIEFLY:
                say(f"{loss}. Trying again for up to {self.seconds / 60:g} minutes")
        if (waited := time.monotonic() - self.lost_at) >= self.seconds:
            return False
        time.sleep(min(LONGEST_PAUSE, 0.2 + waited / 4))
        return True

    def repeat(self, attempt: Callable[[], T], after: type[Lost] = Lost) -> T:
        while True:
            try:
                return attempt()
            except after as loss:
                if not self.goes_on(loss):
                    raise


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = (each for each in error.args if isinstance(each, BaseException))
        error = next(wrapped, error.__cause__)


def _proxy(url: str) -> urllib3.util.Url | None:
    if trust.is_loopback(url) or not (given := getproxies().get("https")) or proxy_bypass(urlsplit(url).netloc):
        return None
    with suppress(ValueError):
        if (proxy := urllib3.util.parse_url(given if "://" in given else f"http://{given}")).scheme == "http":
            return proxy
    raise Problem(f"HTTPS_PROXY is no http:// address. Change it, or add {urlsplit(url).hostname} to NO_PROXY")


class Connection:
    def __init__(self, login: Login) -> None:
        self.url, self.token = login.url, login.token
        self.checks, self.proxy = trust.checks(login.url, login.token), _proxy(login.url)

    def _manager(self) -> urllib3.PoolManager:
        """Each request has its own, so that none fails on a connection that was closed while it was idle."""
        if not self.proxy:
            return urllib3.PoolManager(**self.checks)
        headers = urllib3.make_headers(proxy_basic_auth=(self.proxy.auth and unquote(self.proxy.auth)) or None)
        return urllib3.ProxyManager(f"http://{self.proxy.netloc}", proxy_headers=headers, **self.checks)

    def _explained(self, error: Exception) -> Problem:
        *_, first = causes = list(_causes(error))
        if "Fingerprints did not match" in str(first):
            cause = f"{self.url} does not have the certificate that your token names, so the token was not sent"
            return Problem(f"{cause}. Check the address. If the pool has a new certificate, ask for a new token")
        if isinstance(first, ssl.SSLCertVerificationError):
            cause = f"the certificate of {self.url} is not trusted ({getattr(first, 'verify_message', first)})"
            return Problem(f"{cause}. Check the address. For a lab's own authority, name its file in SSL_CERT_FILE")
        if getattr(first, "reason", None) in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            return Problem(f"{self.url} does not speak TLS. Check the port. On the pool's own machine, write http://")
        cause = getattr(first, "strerror", None) or str(first).rpartition("): ")[2]
        if isinstance(first, ssl.SSLError) or any(isinstance(each, IncompleteRead) for each in causes):
            cause = "the connection was closed"
        if any(isinstance(each, exceptions.ConnectTimeoutError | exceptions.ProxyError) for each in causes):
            through = f" through the proxy {self.proxy.netloc}" if self.proxy else ""
            return Unreached(f"cannot reach the pool at {self.url}{through}: {cause[:100]}")
        return Lost(f"lost the pool at {self.url}: {cause[:100]}")

    def closed(self) -> Lost:
        return Lost(f"lost the pool at {self.url}: the connection was closed")

    def _refusal(self, response: urllib3.BaseHTTPResponse) -> Problem:
        said, status = "", response.status
        with suppress(ValueError, LookupError, TypeError):
            said = str(json.loads(response.read(64 * 1024))["error"])
        if status in (502, 503, 504):
            return Lost(f"the pool at {self.url} is away: {said.partition('. ')[0] or response.reason}")
        if not said:
            return Problem(f"{self.url} answers {status} {response.reason}, not as a pool does. Ask the pool's admin")
        if said.startswith("a notebook opens only"):
            host, port = self.url.rpartition(":")[0], urlsplit(self.url).port
            fix = f"Run: condorbox login {host}:{port - 1}" if port else "Log in at the address of the pool's pages"
            return Problem(f"{self.url} is the notebooks' port. {fix}")
        if status == 401:
            return Problem(f"{self.url} refuses your token: {said}. With a new token, run: condorbox login {self.url}")
        return Problem(f"{said} (in the pool at {self.url})" if status == 404 else said)

    @contextmanager
    def _answer(self, route: str, silence: float | None, **options: Any) -> Iterator[urllib3.BaseHTTPResponse]:
        """`route` is a method, and a path below /api/v1. No redirect is followed."""
        method, path = route.split()
        sends_much = not isinstance(options.get("body"), bytes | None)  # which is timed as the connecting is
        options |= {"timeout": urllib3.Timeout(connect=silence if sends_much else CONNECT_SECONDS, read=silence)}
        options |= {"retries": False, "redirect": False, "preload_content": False, "decode_content": False}
        headers = {"Authorization": f"Bearer {self.token}"}
        headers["Content-Type"] = "application/octet-stream" if sends_much else "application/json"
        try:
            with (
                self._manager() as manager,
                manager.request(method, f"{self.url}/api/v1/{path}", headers=headers, **options) as response,
            ):
                if response.status != 200:
                    raise self._refusal(response)
                if not {"content-length", "transfer-encoding"} & set(map(str.lower, response.headers)):
                    raise self.closed()  # within the headers, which would pass for an empty answer
                yield response
        except exceptions.HTTPError as error:
            raise self._explained(error) from None

    def call(self, route: str, body: dict[str, Any] | Iterator[bytes] | None = None, *, slow: bool = False) -> Any:
        """A `slow` request may be kept waiting for any length of time."""
        try:
            data = json.dumps(body, ensure_ascii=False).encode() if isinstance(body, dict) else body
        except UnicodeError:
            raise Problem("the command or an option is not UTF-8. Put it in a script, and run that") from None
        with self._answer(route, None if slow else ANSWER_SECONDS, body=data) as response:
            text = response.read(LONGEST_ANSWER)
            response.read(1)  # it raises if the answer was cut off
        try:
            return json.loads(text)
        except ValueError:
            raise Problem(f"{self.url} does not answer as a pool does. Check the address") from None

    def stream(self, route: str, patience: Patience, silence: float = ANSWER_SECONDS) -> Iterator[bytes]:
        """Once it has been steady, its loss is a new one, for which there is patience again."""
        with self._answer(route, silence) as response:
            began = time.monotonic()
            while chunk := response.read1(CHUNK):
                if time.monotonic() > began + STEADY_SECONDS:
                    patience.renew()
                yield chunk


def query(route: str, **fields: object) -> str:
    given = {name: str(v).lower() if isinstance(v, bool) else v for name, v in fields.items() if v is not None}
    return f"{route}?{urlencode(given)}"
