"""The line between the service and the keeper. A frame is a byte for its kind, its length, and its content.

The service sends a Hello, the errand as JSON, and then any data, which an empty frame ends. The keeper sends any
data, and last the result or a Refusal.
"""

import struct
from pathlib import Path

from msgspec import Struct

from condorbox.rules.layout import CERTIFICATE_IN_FORCE
from condorbox.rules.messages import Problem

CERTIFICATE = Path(CERTIFICATE_IN_FORCE)
FOLDER = CERTIFICATE.parent  # only root and the service can enter it
SOCKET = FOLDER / "keeper"
DATA, RESULT, REFUSAL = b"d", b"r", b"x"
HEADER = struct.Struct("!cI")
LONGEST_SECRET = 2048


class Credential(Struct, frozen=True):
    secret: str  # a token or a pass. With a name, it is the proxy's secret
    name: str | None = None  # of the user whom the proxy has signed in


class Hello(Struct):
    credential: Credential
    errand: str  # the name of its class


class Refusal(Problem):
    """A problem, with the status that HTTP has for it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def frame(kind: bytes, content: bytes) -> bytes:
    return HEADER.pack(kind, len(content)) + content
