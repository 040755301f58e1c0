"""Signing in and out. The keeper has done what needs root."""

from entrypoint.condor import pool
from entrypoint.jobs import folder
from entrypoint.settings import node
from entrypoint.web.errands.visit import Visit, errand
from entrypoint.web.schema.access import EndSession, MakeLink, Me, Secret, ShowMe, StartSession
from entrypoint.web.schema.errand import Done


@errand
def show_me(_: ShowMe, visit: Visit) -> Me:
    name = pool.knob("CONDORBOX_POOL_NAME") or "condorbox"
    return Me(visit.user, name, str(folder.home()), node.load().shared_dirs, visit.signed_in_by)


@errand
def make_link(_: MakeLink, visit: Visit) -> Secret | None:
    return visit.issued


@errand
def start_session(_: StartSession, visit: Visit) -> Secret | None:
    return visit.issued


@errand
def end_session(_: EndSession, _visit: Visit) -> Done:
    return Done()
