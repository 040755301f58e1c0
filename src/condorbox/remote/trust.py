"""Read a token and a pool's address as they were pasted, and decide whom to believe to be that pool."""

import base64
import json
import os
import re
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import urllib3

from condorbox.rules import parsing
from condorbox.rules.messages import Problem

LONGEST_TOKEN = 2048
WHOLE_TOKEN = r"[\w-]+\.[\w-]+\.[\w-]{43}"


def tidied(pasted: str) -> str:
    """Without what mail, quotes or saving as UTF-16 have added."""
    return re.sub(r"[^!-~]|[\"'`>]", "", pasted)


def fingerprint(token: str) -> str | None:
    """Of the one certificate that the token may be shown to. None if the pool has a real certificate, or no TLS."""
    with suppress(ValueError, AttributeError, TypeError):
        if len(token) <= LONGEST_TOKEN and re.fullmatch(WHOLE_TOKEN, token):
            claims = json.loads(base64.urlsafe_b64decode(f"{token.split('.')[1]}=="))
            pinned: str | None = claims.get("certificate")
            if pinned is None or re.fullmatch("[0-9a-f]{64}", pinned):
                return pinned
    raise Problem("that is not a whole token. Copy all that the admin's `condorbox token` printed, and nothing else")


def is_loopback(url: str) -> bool:
    with suppress(ValueError):
        return parsing.is_loopback(urlsplit(url).hostname or "")
    return False


def address(typed: str) -> str:
    """The address of any of the pool's pages will do."""
    typed = typed.strip()
    with suppress(ValueError):
        url = urllib3.util.parse_url(typed if "://" in typed else f"https://{typed}")
        is_a_host = re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|\[.*\]", url.host or "")
        if url.scheme in ("http", "https") and is_a_host and not url.auth:
            return f"{url.scheme}://{url.netloc}"
    # It is not quoted, since it may be a token that was pasted in the wrong place.
    raise Problem("URL is not a pool's address. Write it like https://lab.example.org:8443")


def checks(url: str, token: str) -> dict[str, Any]:
    """For urllib3, which makes them in the handshake, before it sends a request."""
    pinned = fingerprint(token)
    if url.startswith("http:"):
        if pinned or not is_loopback(url):
            raise Problem(f"{url} has no TLS, so the token could be read on its way. Use https{url[4:]}")
        return {}
    if pinned:
        no_authorities = urllib3.util.create_urllib3_context(cert_reqs=ssl.CERT_NONE)
        return {"cert_reqs": "CERT_NONE", "ssl_context": no_authorities, "assert_fingerprint": pinned}
    import certifi  # Python for macOS comes with no authorities

    context, own = urllib3.util.create_urllib3_context(), os.environ.get("REQUESTS_CA_BUNDLE")
    try:
        context.load_default_certs()
        context.load_verify_locations(own or certifi.where())
    except OSError:
        raise Problem(
            f"REQUESTS_CA_BUNDLE is {own}, which is no file of PEM certificates. Fix it, or unset it"
        ) from None
    return {"cert_reqs": "CERT_REQUIRED", "ssl_context": context}
