"""The web's certificate: the admin's, or one that the node makes once. Tokens vouch for the node's own."""

import hashlib
import re
import ssl
import subprocess
from pathlib import Path

from condorbox.rules.messages import Problem
from condorbox.rules.private import write_private
from entrypoint.settings.node import Web
from entrypoint.system import owned, paths

FOLDER = paths.STATE / "web"
OWN = FOLDER / "certificate.pem"  # with its key
REQUEST = (
    *("req", "-x509", "-config", "/dev/null", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"),
    *("-days", "36500", "-subj", "/CN=condorbox", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1"),
    *("-addext", "extendedKeyUsage=serverAuth", "-keyout", "-", "-out", "-"),
)


def check(certificate: Path | str, key: Path | str | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = "it needs a PEM certificate, and its key with no password" if isinstance(error, ssl.SSLError) else None
        raise Problem(f"cannot use WEB_CERTIFICATE_FILE and WEB_KEY_FILE: {cause or error.strerror}") from None


def provide(web: Web) -> None:
    owned.make(FOLDER, 0o711)
    if web.has_tls and not web.certificate_file and not OWN.exists():
        made = subprocess.run([paths.LIBEXEC / "openssl", *REQUEST], env={}, capture_output=True, check=True)
        write_private(draft := OWN.with_suffix(".new"), made.stdout)
        draft.replace(OWN)


def in_use(web: Web) -> bytes:
    """The certificate and its key, as PEM. Empty without TLS."""
    files = (web.certificate_file or OWN, web.key_file) if web.has_tls else ()
    return b"\n".join(Path(file).read_bytes() for file in files if file)


def fingerprint(web: Web | None) -> str | None:
    """The SHA-256 of the node's own certificate, if that is what the web shows."""
    if not web or not web.has_tls or web.certificate_file or web.url:
        return None
    (pem,) = re.findall(f"{ssl.PEM_HEADER}.*{ssl.PEM_FOOTER}", OWN.read_text(), re.DOTALL)
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()
