"""Real servers on loopback, for the length of a test."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.shell import run, wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def certificate(folder, host):
    """A self-signed one."""
    tls = {"certificate": f"{folder}/cert.pem", "key": f"{folder}/key.pem"}
    files = ("-keyout", tls["key"], "-out", tls["certificate"])
    names = ("-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host}")
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *names)
    return tls


@contextmanager
def serving(command, log, ready):
    """Run the command, from when its log says `ready`."""
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            wait_for(f"{command[0]} to listen", lambda: ready in log.read_text())
            yield
        finally:
            process.terminate()
