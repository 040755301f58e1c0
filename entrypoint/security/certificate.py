"""A new key and a self-signed certificate for it. The runtime has OpenSSL's library, but not its command."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_long, c_void_p
from functools import cache

CENTURY = 100 * 365 * 86400
ASCII = 0x1001  # MBSTRING_ASC


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcrypto.so.3")


def _new(function: str, *arguments: object) -> c_void_p:
    """Call one that returns a pointer."""
    found = _library()[function]
    found.restype = c_void_p
    if not (pointer := found(*arguments)):
        raise OSError(f"OpenSSL's {function} failed")
    return c_void_p(pointer)


def _do(function: str, *arguments: object) -> None:
    if _library()[function](*arguments) <= 0:
        raise OSError(f"OpenSSL's {function} failed")


def _text(write: Callable[[c_void_p], None]) -> str:
    stream, text = _new("BIO_new", _new("BIO_s_mem")), ctypes.create_string_buffer(4096)
    write(stream)
    _do("BIO_read", stream, text, len(text) - 1)
    return text.value.decode()


def self_signed(name: str) -> tuple[str, str]:
    """The certificate and its key, as PEM. Nothing is freed, since only a node's start calls this."""
    key, certificate = _new("EVP_PKEY_Q_keygen", None, None, b"EC", c_char_p(b"P-256")), _new("X509_new")
    _do("ASN1_INTEGER_set", _new("X509_get_serialNumber", certificate), c_long(1))
    _new("X509_gmtime_adj", _new("X509_getm_notBefore", certificate), c_long(-86400))
    _new("X509_gmtime_adj", _new("X509_getm_notAfter", certificate), c_long(CENTURY))
    subject = _new("X509_get_subject_name", certificate)
    _do("X509_NAME_add_entry_by_txt", subject, b"CN", ASCII, name.encode(), -1, -1, 0)
    _do("X509_set_issuer_name", certificate, subject)
    _do("X509_set_pubkey", certificate, key)
    _do("X509_sign", certificate, key, _new("EVP_sha256"))
    return (
        _text(lambda stream: _do("PEM_write_bio_X509", stream, certificate)),
        _text(lambda stream: _do("PEM_write_bio_PrivateKey", stream, key, None, None, 0, None, None)),
    )
