"""The test kernel's NFS server, with root_squash, and clients of it."""

from contextlib import contextmanager

from tests.support.shell import wait_for

EXPORTS = "/srv/nfs"
PORT = 12049
# With delegations the server would tell a client of changes, which many servers and clients do not. With pNFS
# a client would write past `Server.line`, over NFS 3.
START = f"""
    modprobe -a nfsd nfsv4; mount -t nfsd nfsd /proc/fs/nfsd; echo 0 >/proc/sys/fs/leases-enable
    mkdir -p /run/modprobe.d; echo install nfs_layout_flexfiles false >/run/modprobe.d/nfs.conf
    mkdir -p {EXPORTS} /run/rpc_pipefs; touch /var/lib/nfs/etab
    mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs; nfsdcld --pipefsdir=/run/rpc_pipefs
    exportfs -o rw,async,root_squash,insecure,no_subtree_check,fsid=0 127.0.0.1:{EXPORTS}
    rpc.mountd --no-nfs-version 3; rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 90
    ssh -fN -i /var/lib/linux/key -o StrictHostKeyChecking=no -MS /run/nfs-line -L {PORT}:127.0.0.1:2049 127.0.0.1
"""


class Server:
    """Clients reach it through a process that passes their calls on, so stopping that process pauses it."""

    def __init__(self, machine):
        self.machine = machine
        machine.sh(f"({START}) >/var/log/nfs.log 2>&1 </dev/null || {{ cat /var/log/nfs.log >&2; false; }}")
        self.line = machine.sh("ssh -S /run/nfs-line -O check 127.0.0.1 2>&1 | tr -dc 0-9")

    def folder(self, name, owner="0:0", mode="755"):
        """Make one, and return its path on the server."""
        self.machine.sh(f"mkdir {EXPORTS}/{name}; chown {owner} {EXPORTS}/{name}; chmod {mode} {EXPORTS}/{name}")
        return f"{EXPORTS}/{name}"

    def mount(self, name, place):
        """Each mount has caches of its own, as another machine would. They last so long that no test outwaits them."""
        options = f"vers=4.2,port={PORT},nosharecache,actimeo=3600"
        self.machine.sh(f"mkdir -p {place}; mount -t nfs -o {options} 127.0.0.1:/{name} {place}")
        return place

    @contextmanager
    def paused(self):
        self.machine.sh(f"kill -STOP {self.line}")
        try:
            wait_for("it to stop", lambda: self.machine.sh(f"ps -o state= -p {self.line}") == "T")
            yield
        finally:
            self.machine.sh(f"kill -CONT {self.line}")
