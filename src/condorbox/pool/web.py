"""Where a pool's pages are, and the links and tokens that let a user in."""

import ipaddress
import socket

from condorbox.pool import access, invitation
from condorbox.pool.options import Options
from condorbox.pool.pool import Pool, name_flag
from condorbox.rules import parsing
from condorbox.rules.messages import Problem


def _host(chosen: Options, published: str) -> str:
    """A browser accepts a real certificate only under one of its names."""
    names = chosen.web_certificate.names if chosen.web_certificate else ()
    if published in names:
        return published
    if exact := [name for name in names if not name.startswith("*.")]:
        return exact[0]
    if names and f"*.{(own := socket.getfqdn().lower()).partition('.')[2]}" in names:
        return own
    if not (address := ipaddress.ip_address(published)).is_unspecified:
        return published
    return access.own_address(address.version) or "localhost"


def url(chosen: Options) -> str | None:
    """With no slash at its end. None if the pool serves no pages."""
    if not chosen.web:
        return None
    if behind_a_proxy := (chosen.variable("WEB_URL") or "").strip():
        return behind_a_proxy.rstrip("/")
    published = parsing.address(chosen.web)
    where = parsing.Address(_host(chosen, published.host), published.port)
    return f"{'https' if chosen.has_tls() else 'http'}://{where}"


def reach(pool: Pool, chosen: Options) -> str | None:
    """What users will run into at that address, if anything, and the way round it."""
    if not chosen.web or chosen.variable("WEB_URL"):
        return None
    if invitation.is_loopback(chosen.web):
        everywhere = f"--web 0.0.0.0:{parsing.address(chosen.web).port}"
        return f"Only this machine can call that address. For others: condorbox up{name_flag(pool.name)} {everywhere}"
    if chosen.makes_its_certificate():
        return "The pool made its own certificate, which `login` checks and browsers warn of. See --web-certificate."
    return None


def required_url(pool: Pool) -> str:
    pool.nodes()  # it says so if none is up
    if not (found := url(pool.options())):
        raise Problem(
            f"pool {pool.name} has its web interface off. Turn it on: condorbox up{name_flag(pool.name)} --web 8443"
        )
    return found


def link(pool: Pool, user: str, page: str) -> str:
    """It opens that page, such as /jobs/12, signed in. It works once."""
    return f"{required_url(pool)}{page}#{_last_line(pool, 'sign-in', user).partition('#')[2]}"


def token(pool: Pool, user: str, seconds: int) -> str:
    return _last_line(pool, "token", user, f"--lifetime={seconds}")


def _last_line(pool: Pool, *command: str) -> str:
    """The engine mixes the node's warnings into its answer."""
    lines = access.tell(pool, pool.submit_node, *command).splitlines()
    return next(line for line in reversed(lines) if " " not in line)
