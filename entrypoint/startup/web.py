"""Check the web's settings, and give it what it needs before it starts."""

import os
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.security import mounted
from entrypoint.settings.declarations import Settings
from entrypoint.settings.node import WEB_ID, Web


def _text(path: Path | None) -> str | None:
    return str(path) if path else None


def checked(settings: Settings) -> Web | None:
    """This changes nothing."""
    if not settings.web_port:
        return None
    from entrypoint.security import certificate

    if os.geteuid():
        raise Problem("WEB_PORT acts for each user, which takes root. Unset it, or start as root")
    if any(user.ids and user.ids[0] == WEB_ID for user in settings.users):
        raise Problem(f"SUBMIT_USER has the uid {WEB_ID}, which the web interface uses. Choose another")
    if bool(settings.web_url) != bool(settings.web_notebook_url) or (
        settings.web_url and settings.web_url == settings.web_notebook_url
    ):
        raise Problem("WEB_URL and WEB_NOTEBOOK_URL go together, and must differ. Give each its own host or port")
    if settings.web_certificate_file:
        certificate.check(settings.web_certificate_file, settings.web_key_file)
    elif settings.web_key_file:
        raise Problem("WEB_KEY_FILE is the key of a certificate. Name that in WEB_CERTIFICATE_FILE")
    if settings.web_proxy_secret_file:
        mounted.proxy_secret(settings.web_proxy_secret_file)
    return Web(
        port=settings.web_port,
        has_tls=settings.web_tls or bool(settings.web_certificate_file),
        certificate_file=_text(settings.web_certificate_file),
        key_file=_text(settings.web_key_file),
        url=settings.web_url,
        notebook_url=settings.web_notebook_url,
        proxy_secret_file=_text(settings.web_proxy_secret_file),
        proxy_user_header=settings.web_proxy_user_header,
    )


def prepare(settings: Settings) -> Web | None:
    if web := checked(settings):
        from entrypoint.security import certificate

        certificate.provide(web)
    return web
