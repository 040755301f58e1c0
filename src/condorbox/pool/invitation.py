"""An invitation: a folder of small text files. A worker reads `address` and `token` itself, if they are mounted."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from condorbox.images import names
from condorbox.rules import parsing
from condorbox.rules.messages import Problem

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
        """The first file marks the folder as an invitation."""
        texts = {"README.txt": README, "address": self.address, "base": self.base or "", "token": self.token}
        return {name: f"{text.strip()}\n" for name, text in texts.items()}


def address(what: str, text: str, usual_port: int = parsing.PORT) -> str:
    """HOST:PORT, in full."""
    found = parsing.named(what, text.strip(), lambda text: parsing.address(text, usual_port))
    if found.host in ("0.0.0.0", "::"):
        raise Problem(f"{what} {found.host} is not an address that others can call. Write it like desk.example.org")
    return str(found)


def is_loopback(where: str) -> bool:
    return parsing.is_loopback(parsing.address(where).host)


def read(folder: Path) -> Invitation:
    def text(name: str) -> str:
        try:
            with (folder / name).open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(LONGEST_FILE).strip()
        except OSError as error:
            raise Problem(f"{folder / name}: {error.strerror}. Name the folder that `condorbox invite` wrote") from None

    where, base, token = address(str(folder / "address"), text("address")), text("base"), text("token")
    if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII):
        raise Problem(f"{folder / 'token'} is damaged. Copy the invitation again")
    if is_loopback(where):
        raise Problem(
            f"the invitation names {where}, which to a worker is its own container. Start the pool with "
            "--listen 0.0.0.0:PORT and invite again, or add --address there"
        )
    return Invitation(where, names.image(str(folder / "base"), base) if base else None, f"{token}\n")
