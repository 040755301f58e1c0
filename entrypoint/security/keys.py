"""HTCondor's formats for keys and tokens."""

import base64
import hmac
import itertools
import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

POOL = "POOL"


def scramble(key: bytes) -> bytes:
    """From a key to its stored form, or back. It hides nothing."""
    return bytes(a ^ b for a, b in zip(key, itertools.cycle(b"\xde\xad\xbe\xef")))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def for_tokens(key: bytes) -> bytes:
    """What HTCondor signs with: HKDF, with its salt and label."""
    return hmac.digest(hmac.digest(b"htcondor", key, "sha256"), b"master jwt\x01", "sha256")


def sign(key_name: str, key: bytes, issuer: str, subject: str, scopes: Sequence[str] = (), **more: object) -> str:
    """An IDTOKEN, as condor_token_create would make it. That tool needs the key in a file first."""
    claims = {"iat": int(time.time()), "iss": issuer, "jti": os.urandom(16).hex(), "sub": subject, **more}
    if scopes:
        claims["scope"] = " ".join(f"condor:/{scope}" for scope in scopes)
    body = ".".join(_encode(json.dumps(part).encode()) for part in ({"alg": "HS256", "kid": key_name}, claims))
    return f"{body}.{_encode(hmac.digest(for_tokens(key), body.encode(), 'sha256'))}"


@dataclass(frozen=True)
class Claims:
    """What a token says of itself. None of it is secret."""

    key_name: str
    issuer: str
    subject: str
    expires: float | None


def claims(token: str) -> Claims:
    """Raises ValueError if it is no token."""
    try:
        header, payload, _signature = token.split(".")
        head, body = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in (header, payload))
        expires = float(body["exp"]) if "exp" in body else None
        return Claims(str(head.get("kid", POOL)), str(body["iss"]), str(body.get("sub", "")), expires)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("not a token") from error
