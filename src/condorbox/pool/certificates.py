"""Read and check the certificate that an admin supplies for the pages. No message here repeats a file's content."""

import re
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from condorbox.rules.messages import Problem
from condorbox.rules.private import write_private

LARGEST_FILE = 256 * 1024
HOW = "To convert a .der or .pfx file, use openssl x509 or openssl pkcs12"


@dataclass(frozen=True)
class Certificate:
    path: str
    names: tuple[str, ...] = ()  # the host names and addresses that it is for
    chain: str = ""  # this and the key are in PEM, as they were when the file was named
    key: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.path


def _text(flag: str, given: str) -> str:
    try:
        with Path(given).expanduser().open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Problem(f"{flag} {given[:200]}: {error.strerror}. Name a PEM file that you can read") from None
    if len(content) > LARGEST_FILE:
        raise Problem(f"{flag} {given} is larger than {LARGEST_FILE // 1024} KiB. Name a PEM file")
    return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")


def _blocks(kind: str, text: str) -> list[str]:
    found = re.finditer(rf"-----BEGIN ({kind})-----[\s!-~]*?-----END \1-----", text, re.ASCII)
    return ["".join(f"{line.strip()}\n" for line in block[0].splitlines()) for block in found]


def _as_a_client_sees_it(chain: list[str], key: str) -> tuple[str, ...]:
    """Shake hands in memory with a client that trusts this certificate, and return the names that the client finds."""
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with tempfile.TemporaryDirectory() as folder:
        write_private(both := Path(folder, "both.pem"), "".join([*chain, key]).encode())
        server.load_cert_chain(both)
    client.check_hostname, client.verify_flags = False, ssl.VERIFY_X509_PARTIAL_CHAIN
    client.load_verify_locations(cadata=chain[0])
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    caller, called = client.wrap_bio(back, there), server.wrap_bio(there, back, server_side=True)
    for end in (caller, called) * 3:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    names = (caller.getpeercert() or {}).get("subjectAltName", ())
    return tuple(str(each[1]).strip().lower() for each in names if each[0] in ("DNS", "IP Address"))


def read(given: str, key_given: str | None) -> Certificate:
    """Without a file of its own, the key has to be in the certificate's."""
    text, named = _text("--web-certificate", given), f"--web-certificate {given}"
    if not (chain := _blocks("CERTIFICATE", text)):
        raise Problem(f"{named} holds no certificate in PEM. {HOW}")
    key_named = f"--web-key {key_given}" if key_given else named
    if not (keys := _blocks("[A-Z ]{0,20}PRIVATE KEY", _text("--web-key", key_given) if key_given else text)):
        raise Problem(f"{key_named} holds no private key in PEM. Name the key's file with --web-key")
    if re.search("BEGIN ENCRYPTED|,ENCRYPTED", keys[0]):
        raise Problem(f"{key_named} has a key with a passphrase. Make a copy with none: openssl pkey -in OLD -out NEW")
    try:
        names = _as_a_client_sees_it(chain, keys[0])
    except ssl.SSLCertVerificationError as error:
        raise Problem(f"{named} would be refused by browsers: {error.verify_message}. Get a new one") from None
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise Problem(
                f"{key_named} has the key of another certificate. Name the key that belongs to the first one in {given}"
            ) from None
        cause = (error.reason or "it or its key is damaged").lower().replace("_", " ")
        raise Problem(f"{named} cannot be used: {cause}. Get it anew from its issuer") from None
    if not names:
        raise Problem(f"{named} names no host in subjectAltName, so browsers would refuse it. Get one that does")
    return Certificate(str(Path(given).expanduser().absolute()), names, "".join(chain), keys[0])
