"""Let a user in from outside, and shut them out again."""

import os
import re
import string
import time

from condorbox.rules import parsing
from condorbox.rules.messages import Problem, say, warn
from entrypoint.condor import tools
from entrypoint.security import certificate, clients
from entrypoint.settings import node
from entrypoint.system import paths

LIFETIME = "30d"
TEMPLATE = paths.RUNTIME / "etc/client.conf"
SECONDS = 20


def _submit_node() -> node.Node:
    if (this := node.load()).role != "submit":
        raise Problem("this command works only on a submit node. Run it there")
    if not os.access(paths.KEYS, os.R_OK):
        raise Problem("only root can do this. Run it as root")
    if os.geteuid():
        raise Problem("this node does not run as root, so its user is the daemons' account, which gets no token")
    os.umask(0o022)  # some engines give an exec none
    return this


def _user(text: str, known: list[str]) -> str:
    name: str = parsing.named("USER", text.strip(), parsing.account)
    if name not in known:
        raise Problem(f"there is no user {name!r}. The users are: {', '.join(known)}")
    return name


def token(name: str, *options: str) -> None:
    if not (asked := re.fullmatch(r"(?:--lifetime[= ](.*))?", " ".join(options))):
        raise Problem("wrong arguments. Usage: condorbox-node token USER [--lifetime TIME]")
    this = _submit_node()
    user = _user(name, this.users)
    lifetime = parsing.named("--lifetime", asked[1].strip() if options else LIFETIME, parsing.seconds(1))
    if not (this.listen_port or this.web):
        warn(
            "this node has no client port and no web interface. Set POOL_LISTEN_PORT or WEB_PORT, or the chart's values"
        )
    # Until then all of the user's connections are ended, whichever token they show.
    since = time.time() - clients.revocations().get(user, 0)
    time.sleep(max(0, clients.SESSION_SECONDS - max(0, since)))
    print(clients.sign(user, this.domain, int(time.time()), lifetime, certificate.fingerprint(this.web)))


def sign_in(name: str) -> None:
    from entrypoint.web.keeper import passes
    from entrypoint.web.schema.errand import LINK

    if not (this := _submit_node()).web:
        raise Problem("the web interface is off. Use `condorbox up --web 8443`, the chart's web.enabled, or WEB_PORT")
    link = passes.issue(passes.vouched_for(_user(name, this.users)), LINK)
    print(f"{this.web.url or ''}/#sign-in={link.secret}")


def _accepts(token: str) -> bool:
    return clients.run_with(token, "condor_ping", "-address", tools.local_address("schedd") or "", "-quiet", "WRITE").ok


def revoke(name: str) -> None:
    """We try a revoked token afterwards, since the schedd silently ignores an expression that it cannot parse."""
    this, now = _submit_node(), int(time.time())
    user = _user(name, sorted({*this.users, *filter(parsing.ACCOUNT.fullmatch, os.listdir(paths.HOMES))}))
    clients.revoke(user, now)
    tools.run("condor_reconfig", "-addr", tools.local_address("master") or "", "-master")
    while _accepts(clients.sign(user, this.domain, now, 2 * SECONDS)):
        if time.time() > now + SECONDS:
            raise Problem(
                f"the job queue still takes {user}'s tokens. Take SEC_TOKEN_REVOCATION_EXPR out of your config"
            )
        time.sleep(0.1)
    tools.run("condor_rm", "-constraint", f'Owner == "{user}" && IsNotebook =?= true')
    say(f"the tokens and sessions that {user} has had so far are refused, and their notebooks end. Other jobs stay")


def config(address: str) -> None:
    where = parsing.named("ADDRESS", address.strip(), parsing.address)
    _submit_node()
    knobs = ("JOB_DEFAULT_REQUESTMEMORY", "JOB_DEFAULT_LEASE_DURATION")
    memory, lease = tools.run("condor_config_val", *knobs).output.splitlines()
    template = string.Template(TEMPLATE.read_text())
    print(template.safe_substitute(address=where, arch=tools.ARCH, memory=memory, lease=lease), end="")
