"""From the container's variables to a node's settings, with the rules that concern more than one."""

from collections.abc import Mapping

from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from entrypoint import profiles
from entrypoint.settings import invitation, setting
from entrypoint.settings.declarations import InjectSettings, Settings


def load(role: str, head: str | None, environment: Mapping[str, str]) -> Settings:
    given = setting.given(Settings, environment)
    if head is not None:
        given["CONDOR_SERVICE_HOST"] = parsing.named("HEAD", head.strip(), parsing.address)
    if role == "submit" and (file := given.get("SUBMIT_USER_FILE")):
        listing = " ".join(file.read_text("utf-8-sig", "replace").split())
        given["SUBMIT_USER"] = parsing.named(str(file), listing, parsing.users)
    profile, role = profiles.choose(role, environment, given), "mini" if role == "minicondor" else role
    values = given | ({"CONDOR_HOST": given["CONDOR_SERVICE_HOST"]} if "CONDOR_SERVICE_HOST" in given else {})
    values = {**profile.defaults(role, values), **values}
    if "SLOT_USER" in values:
        values.setdefault("WORKER_SLOTS", True)  # a single slot
    if role == "worker":
        values = invitation.complete(values)
    if role == "mini" and "SUBMIT_NAME" in values:
        values.setdefault("DEDICATED_SCHEDULER", values["SUBMIT_NAME"])
    if "OS_IMAGE" not in values:
        values["OS_IMAGE"] = parsing.named("CONDORBOX_BASE", environment.get("CONDORBOX_BASE", ""), str) or None
    settings = Settings(role, profile, frozenset(given), **setting.filled(Settings, values, role))

    if role in ("submit", "worker") and not settings.head and profile.needs_head:
        raise Problem(f"CONDOR_HOST is not set, so this {role} node cannot find the head. Set it to the head's name")
    if role == "head" and settings.port == 0:
        raise Problem("CONDOR_PORT=0 would leave the other nodes no way to find the head. Name a port")
    if settings.slot_user and not settings.single_slot:
        raise Problem("SLOT_USER names one account, which jobs in several slots cannot share. Unset it")
    return settings


def for_inject(environment: Mapping[str, str]) -> InjectSettings:
    return InjectSettings(**setting.filled(InjectSettings, setting.given(InjectSettings, environment), "inject"))
