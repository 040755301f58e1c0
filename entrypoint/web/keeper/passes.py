"""Check what a visitor shows, and issue passes: short-lived tokens for links, sessions and notebooks.

A pass has a key of its own, so HTCondor takes none. It keeps the time of issue of the token that it came from, so it
is revoked with that token, and it ends no later.
"""

import hmac
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import jwt
from msgspec import Struct

from entrypoint.security import certificate, clients, keys, mounted
from entrypoint.settings import node
from entrypoint.system import paths
from entrypoint.web.line import Credential, Refusal
from entrypoint.web.schema.access import Secret
from entrypoint.web.schema.errand import LINK, NOTEBOOK, NOTEBOOK_LINK, PROXY, SESSION, TOKEN

LIFETIMES = {LINK: 600, NOTEBOOK_LINK: 60, SESSION: 30 * 86400, NOTEBOOK: 30 * 86400}
USED_ONCE = (LINK, NOTEBOOK_LINK)
SPENT = certificate.FOLDER / "spent"  # an empty file for each link that was used and each session that was ended
ASK_AGAIN = "Ask the pool's admin for a new token, or for a link from `condorbox web`"


class Visitor(Struct):
    user: str
    kind: str  # of what they have shown
    issued: int
    until: int
    session: str = ""


def _for_passes(key: bytes) -> bytes:
    return hmac.digest(key, b"condorbox web", "sha256")


def _signed_claims(secret: str) -> dict[str, Any]:
    """During a change of password the node has two keys."""
    for key in (keys.for_tokens(mounted.stored_key(path)) for path in paths.KEYS.glob("SUBMIT-*")):
        for candidate, needed in ((key, "client"), (_for_passes(key), "kind")):
            try:
                return jwt.decode(secret, candidate, ["HS256"], {"require": ["exp", "iat", needed]})
            except jwt.ExpiredSignatureError:
                raise Refusal(401, f"that token, link or session has expired. {ASK_AGAIN}") from None
            except jwt.InvalidTokenError:
                continue
    raise Refusal(401, f"that is no token of this pool's, or the pool has a new secret. {ASK_AGAIN}")


def _spend(name: str) -> None:
    """Raises FileExistsError the second time."""
    (SPENT / name).touch(exist_ok=False)
    for old in SPENT.iterdir():
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - max(LIFETIMES.values()):
                old.unlink()


def _from_the_proxy(credential: Credential, name: str) -> Visitor:
    file = (web := node.load().web) and web.proxy_secret_file
    if not file or not hmac.compare_digest(mounted.proxy_secret(Path(file)), credential.secret.encode()):
        raise Refusal(401, "the request names a user, but lacks the secret of the pool's proxy")
    return vouched_for(name)


def vouched_for(user: str) -> Visitor:
    """By the proxy or by root, just now. So no earlier `revoke` counts."""
    now = int(time.time())
    return Visitor(user, PROXY, max(now, clients.revocations().get(user, 0) + 1), now + LIFETIMES[SESSION])


def check_still_valid(visitor: Visitor) -> None:
    """This needs no root."""
    if visitor.user not in node.load().users:
        raise Refusal(401, f"{visitor.user[:64]!r} has no account in this pool. Ask its admin for one")
    if visitor.issued <= clients.revocations().get(visitor.user, -1):
        raise Refusal(401, f"{visitor.user}'s tokens and sessions were revoked. {ASK_AGAIN}")
    if time.time() > visitor.until or (visitor.session and (SPENT / visitor.session).exists()):
        raise Refusal(401, "this session has ended. Sign in again")


def admit(credential: Credential, accepted: tuple[str, ...]) -> Visitor:
    if credential.name is not None:
        visitor, claims = _from_the_proxy(credential, credential.name), {}
    elif "kind" in (claims := _signed_claims(credential.secret)):
        visitor = Visitor(claims["sub"], claims["kind"], claims["issued"], claims["until"], claims["session"])
    else:
        visitor = Visitor(claims["client"], TOKEN, claims["iat"], claims["exp"])
    check_still_valid(visitor)
    if visitor.kind not in accepted:
        raise Refusal(403, f"this request needs a {' or a '.join(accepted)}, and not a {visitor.kind}")
    try:
        if visitor.kind in USED_ONCE:
            _spend(claims["jti"])
    except FileExistsError:
        raise Refusal(401, "this link has been used, and works only once. Get another: condorbox web") from None
    return visitor


def issue(visitor: Visitor, kind: str) -> Secret:
    now, name = int(time.time()), secrets.token_hex(12)
    expires = min(visitor.until, now + LIFETIMES[kind])
    claims = {"sub": visitor.user, "kind": kind, "iat": now, "exp": expires, "jti": name, "issued": visitor.issued}
    claims["until"] = visitor.until if kind in USED_ONCE else expires
    claims["session"] = visitor.session or (name if kind == SESSION else "")
    key = _for_passes(keys.for_tokens(clients.signing_key()[1]))
    return Secret(visitor.user, jwt.encode(claims, key, "HS256"), expires)


def end_session(visitor: Visitor) -> None:
    with suppress(FileExistsError):
        _spend(visitor.session)
