"""An invitation: a folder of small text files. A worker reads `address` and `token` itself, if they are mounted."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path

from condorbox import names
from condorbox.console import Error

LONGEST_FILE = 4096
README = """\
An invitation to a condorbox pool. On the machine that is to add workers, run: condorbox join THIS-FOLDER

It holds worker credentials only. Whoever has it can offer slots, gets jobs, and can read those jobs' files.
They cannot submit, read the queue or administer the pool. `condorbox up --new-secret` makes it worthless.

  address  where the pool listens, as seen from that machine
  base     the image that the pool's workers are built on; empty for the default
  token    the secret
"""


@dataclass(frozen=True)
class Invitation:
    address: str
    base: str | None
    token: str = field(repr=False)

    def files(self) -> dict[str, str]:
        """The first tells the folder from any other."""
        return {
            "README.txt": README,
            "address": f"{self.address}\n",
            "base": f"{self.base or ''}\n",
            "token": self.token,
        }


def address(what: str, text: str, usual_port: int = 9618) -> str:
    """HOST:PORT, in full."""
    text = f"[{text.strip()}]" if text.count(":") > 1 and "[" not in text else text.strip()
    parts = re.fullmatch(r"(\[[0-9a-f:.]{2,45}\]|[a-z0-9_.-]{1,253})(?::([0-9]{1,5}))?", text.lower())
    if not parts or not 0 < (port := int(parts[2] or usual_port)) < 65536 or parts[1] in ("0.0.0.0", "[::]"):
        raise Error(f"{what} {text[:80]!r} is not an address. Write it like desk.example.org:9618")
    return f"{parts[1]}:{port}"


def is_loopback(where: str) -> bool:
    host = where.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def read(folder: Path) -> Invitation:
    def text(name: str) -> str:
        try:
            with (folder / name).open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(LONGEST_FILE).strip()
        except OSError as error:
            raise Error(f"{folder / name}: {error.strerror}. Name the folder that `condorbox invite` wrote") from None

    where, base, token = address(str(folder / "address"), text("address")), text("base"), text("token")
    if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII):
        raise Error(f"{folder / 'token'} is damaged. Copy the invitation again")
    if is_loopback(where):
        raise Error(
            f"the invitation names {where}, which to a worker is its own container. Start the pool with "
            "--listen 0.0.0.0:PORT and invite again, or add --address there"
        )
    return Invitation(where, names.image(str(folder / "base"), base) if base else None, f"{token}\n")
