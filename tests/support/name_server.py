"""A name server that records each query, and can fall silent."""

import json

from tests.support.images import image
from tests.support.pools import Container
from tests.support.shell import docker

# While /tmp/names.json exists, it answers from that. Otherwise it answers nothing.
PROGRAM = r"""
import json, pathlib, socket
server, known = socket.socket(type=socket.SOCK_DGRAM), pathlib.Path("/tmp/names.json")
server.bind(("", 53))
print("listening", flush=True)
while True:
    query, asker = server.recvfrom(512)
    labels, at = [], 12
    while size := query[at]:
        labels.append(query[at + 1 : at + 1 + size].decode())
        at += 1 + size
    print("asked", name := ".".join(labels), flush=True)
    if known.exists():
        address = json.loads(known.read_text()).get(name)
        has_one = bool(address) and query[at + 1 : at + 3] == b"\0\1"
        header = query[:2] + bytes([0x81, 0x80 if address else 0x83, 0, 1, 0, has_one, 0, 0, 0, 0])
        record = bytes.fromhex("c00c 0001 0001 00000000 0004") + socket.inet_aton(address) if has_one else b""
        server.sendto(header + query[12 : at + 5] + record, asker)
"""


class NameServer(Container):
    def __init__(self, pool):
        options = [f"--label={pool.label}", f"--network={pool.network}", "--no-healthcheck"]
        python = ["--entrypoint=/opt/htcondor/libexec/python3", image("head", pool.base), "-c", PROGRAM]
        super().__init__(docker("run", "-d", *options, *python), "names")
        self.wait_for_log("listening")
        self.option = pool.mount("/etc/resolv.conf", f"nameserver {self.address}\n")

    def answer(self, **addresses):
        self.sh("cat >/tmp/new; mv /tmp/new /tmp/names.json", input=json.dumps(addresses))

    def fall_silent(self):
        self.sh("rm /tmp/names.json")

    def queries(self):
        return [line.split()[1] for line in self.logs().splitlines() if line.startswith("asked ")]
