"""Signing in and out."""

from typing import Annotated

from msgspec import Meta, Struct

from entrypoint.web.schema.errand import LINK, NOTEBOOK, PROXY, SESSION, TOKEN, Done, Errand


class Me(Struct):
    user: str
    pool: str
    home: str
    shared_folders: list[str]
    signed_in_by: Annotated[str, Meta(description="token, session or proxy.")]


class Secret(Struct):
    user: str
    secret: str
    expires: int


class ShowMe(Errand[Me]):
    """Who you are, and the folders that your jobs can run in."""

    route = "GET /api/v1/me"
    accepts = (TOKEN, PROXY, SESSION, NOTEBOOK)


class MakeLink(Errand[Secret]):
    """Make a secret that signs a browser in once, within 10 minutes. Put it after a page's path, as #sign-in=SECRET."""

    route = "POST /api/v1/links"
    issues = LINK


class StartSession(Errand[Secret]):
    """Exchange a token, or the secret of a link, for that of a session. Each of them goes where a token goes."""

    route = "POST /api/v1/session"
    accepts = (LINK, TOKEN)
    issues = SESSION


class EndSession(Errand[Done]):
    """Sign out."""

    route = "DELETE /api/v1/session"
    accepts = (SESSION,)
    ends_the_session = True
