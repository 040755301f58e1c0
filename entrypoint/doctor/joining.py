"""Why the head does not take this node."""

import os
import re
import socket

from condorbox.rules import parsing
from entrypoint.condor import head_address, tools
from entrypoint.condor.phrases import Phrase
from entrypoint.security import credentials, keys
from entrypoint.settings.node import Node
from entrypoint.system import network, paths

LEVELS = {"submit": "ADVERTISE_SCHEDD", "worker": "ADVERTISE_STARTD"}


def diagnose(this: Node, head: parsing.Address) -> str | None:
    if this.is_invited:
        return as_invited(head)
    if not (addresses := head_address.current(head)):
        return (
            f"the head's name, {head.host}, does not resolve. Start the head, check CONDOR_HOST, "
            "and put both on one network"
        )
    if not network.listens(addresses, head.port):
        return (
            f"the head at {head} ({', '.join(sorted(addresses))}) is not reachable. Start the head, "
            f"and let TCP port {head.port} through to it"
        )
    # A submit user holds nothing that could advertise.
    ping = _ping(LEVELS[this.role] if os.access(paths.TOKENS, os.R_OK) else "READ", this.auth)
    return None if ping.ok else explain(this, head, f"{ping.errors}\n{ping.output}")


def _ping(level: str, auth: str) -> tools.Reply:
    knobs = {"_CONDOR_TOOL_DEBUG": "D_SECURITY:2"}
    if level != "READ":
        knobs["_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS"] = credentials.METHODS[auth]
    question = ("-type", "collector", "-debug", "-verbose", level)
    return tools.run("condor_ping", *question, environment=os.environ | knobs, timeout=tools.PATIENCE)


def as_invited(pool: parsing.Address) -> str | None:
    """In the words of someone who has only the invitation."""
    another = "or invite again with --address"
    if not head_address.current(pool):
        return f"the invitation's address, {pool.host}, does not resolve here. Correct it, {another}"
    try:
        socket.create_connection((pool.host, pool.port), timeout=5).close()
    except ConnectionRefusedError:
        everywhere = parsing.Address("::" if ":" in pool.host else "0.0.0.0", pool.port)
        return f"the port at {pool} is closed. Start the pool with --listen {everywhere}, {another}"
    except OSError as error:
        return f"{pool} cannot be reached ({error.strerror or error}). Let that port through the firewall, {another}"
    if (ping := _ping(LEVELS["worker"], "idtokens")).ok:
        return None
    if Phrase.SERVER_ANSWERED.text in ping.errors:
        return f"the pool at {pool} refuses this invitation, which is old or another pool's. Ask for a new one"
    return f"what listens at {pool} does not answer as a pool. Check that the pool is up, {another}"


def explain(this: Node, head: parsing.Address, trace: str) -> str:
    """Read a failed handshake. Before it fails, the head has named its domain, methods and keys."""
    _, answered, answer = trace.partition(Phrase.SERVER_ANSWERED.text)

    def said(attribute: str) -> tuple[str, ...]:
        found = re.search(rf'^{attribute} = "([\w.,@: -]*)"$', answer, re.MULTILINE)
        return parsing.items(found[1]) if found else ()

    domain, key_names, methods = "".join(said("TrustDomain")), said("IssuerKeys"), said("AuthMethodsList")
    if (denial := Phrase.DENIED.search(trace)) and denial[1] == "DENIED":
        return (
            f"the head knows this node as {denial[2]}, which may not be a {this.role} node. "
            f"Give it {this.role} credentials, or add that name to the head's ALLOW_{LEVELS[this.role]}"
        )
    if not answered and "ADVERTISE" not in trace:
        return f"what listens at {head} does not answer as an HTCondor head. Check CONDOR_HOST"
    if not methods:
        return f"the head accepts no method that POOL_AUTH={this.auth} offers. Set the same POOL_AUTH on all nodes"
    can_use_password = "PASSWORD" in methods and keys.POOL in this.key_names
    if "TOKEN" in methods and not can_use_password:
        if domain not in this.issuers:
            return (
                f"domain mismatch: the head's trust domain is {domain}, but this node's credentials are for "
                f"{' and '.join(this.issuers)}. Use one POOL_DOMAIN on all nodes, or get a token from this pool"
            )
        if set(key_names).isdisjoint(this.key_names):
            ours = ", ".join(name for name in this.key_names if not name.startswith(("WORKER-", "SUBMIT-")))
            return (
                f"key mismatch: this node's token is signed with {ours}, but the head has only "
                f"{', '.join(key_names)}. Make its credentials again from the head's password"
            )
    return (
        "password mismatch: the head rejects this node's secret, which is or was made from a different "
        "pool password. Give every node the same one"
    )
