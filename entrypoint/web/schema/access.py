"""Signing in and out."""

from typing import Annotated

from msgspec import Struct

from entrypoint.web.schema.errand import LINK, NOTEBOOK, PROXY, SESSION, TOKEN, Done, Errand, about


class Me(Struct):
    user: Annotated[str, about("Your account's name.")]
    pool: Annotated[str, about("The pool's name.")]
    home: Annotated[str, about("The path of your home in the pool.")]
    shared_folders: Annotated[list[str], about("The paths of the pool's shared folders.")]
    signed_in_by: Annotated[str, about("How you signed in: `token`, `session` or `proxy`.")]


class Secret(Struct):
    user: Annotated[str, about("The user that the secret signs in.")]
    secret: Annotated[str, about("The secret of the link or the session.")]
    expires: Annotated[int, about("When the secret stops working.")]


class ShowMe(Errand[Me]):
    """Show who you are, and the folders that your jobs can run in."""

    route = "GET /api/v1/me"
    accepts = (TOKEN, PROXY, SESSION, NOTEBOOK)


class MakeLink(Errand[Secret]):
    """Make a secret that signs a browser in once, within 10 minutes. Put it after a page's path, as #sign-in=SECRET."""

    route = "POST /api/v1/links"
    issues = LINK


class StartSession(Errand[Secret]):
    """Exchange a token, or a link's secret, for a session's secret. Send either in the `Authorization` header."""

    route = "POST /api/v1/session"
    accepts = (LINK, TOKEN)
    issues = SESSION


class EndSession(Errand[Done]):
    """Sign out. Send the secret of the session that is to end."""

    route = "DELETE /api/v1/session"
    accepts = (SESSION,)
    ends_the_session = True
