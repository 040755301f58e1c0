"""Someone's laptop, with a home of its own and no engine, and TLS servers for it to call."""

import base64
import hashlib
import json
import os
import selectors
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.desks import Host
from tests.support.local import HEEDING, PROGRAM

LEFT_OUT = ("XDG_CONFIG_HOME", "CONDORBOX_POOL", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


class Laptop(Host):
    def __init__(self, home, program=(PROGRAM,)):
        self.home, self.folder, self.program = home, home / "my study", program
        self.folder.mkdir(parents=True)
        self.variables = {k: v for k, v in os.environ.items() if k not in LEFT_OUT and "proxy" not in k.lower()}
        self.variables |= {"HOME": str(home), "DOCKER_HOST": "unix:///nonexistent/docker.sock"}

    def words(self, *arguments, before=":"):
        return [*HEEDING, "sh", "-c", f'{before}; exec "$@"', "sh", *self.program, *arguments]

    def options(self):
        return {"cwd": self.folder, "env": self.variables}

    def login(self, url, token, **options):
        return self("login", url, input=token, **options)


def files(folder):
    """The text of each file, and the target of each link."""
    paths = (Path(above, name) for above, folders, names in os.walk(folder) for name in (*folders, *names))
    return {
        path.relative_to(folder).as_posix(): f"-> {os.readlink(path)}" if path.is_symlink() else path.read_text()
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def token_for(certificate=None):
    """It has the shape of a token, for a server that checks no signature."""
    claims = {"client": "ann"}
    if certificate:
        claims["certificate"] = hashlib.sha256(ssl.PEM_cert_to_DER_cert(Path(certificate).read_text())).hexdigest()
    parts = (b'{"alg":"HS256"}', json.dumps(claims).encode(), os.urandom(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


@contextmanager
def listening(handle, certificate=None, key=None):
    """Yield a port of loopback. `handle` gets each connection, after the handshake if there is a certificate."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), tls.wrap_socket(self.request, server_side=True) if tls else self.request as line:
                handle(line)

    if tls := certificate and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER):
        tls.load_cert_chain(certificate, key)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def join(one, other, most=2**63):
    """Pass data both ways, until one end closes or `other` has sent so many bytes."""
    with selectors.DefaultSelector() as both:
        for end in (one, other):
            both.register(end, selectors.EVENT_READ)
        while True:
            for ready, _ in both.select():
                ready.fileobj.setblocking(False)  # what has come may be TLS's own
                try:
                    data = ready.fileobj.recv(65536)
                except ssl.SSLWantReadError:
                    continue
                finally:
                    ready.fileobj.setblocking(True)
                if ready.fileobj is one:
                    other.sendall(data)
                else:
                    one.sendall(data[:most])
                    most -= len(data)
                if not data or most < 0:
                    return


class BadLine:
    """A way to a pool that can drop a connection. It has the pool's own certificate, so that it can read requests."""

    def __init__(self, port):
        self.port, self.cuts = port, []

    def cut(self, request, after):
        """The next request whose first line has this text gets only so many bytes of its answer."""
        self.cuts.append((request.encode(), after))

    def __call__(self, caller):
        begun, tls = caller.recv(65536), ssl._create_unverified_context()
        if cut := next((each for each in self.cuts if each[0] in begun.partition(b"\r\n")[0]), ()):
            self.cuts.remove(cut)
        with tls.wrap_socket(socket.create_connection(("127.0.0.1", self.port))) as pool:
            pool.sendall(begun)
            join(caller, pool, *cut[1:])
