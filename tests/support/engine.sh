#!/bin/sh
# engine.sh KIND SOCKET OUTSIDE: serve an engine in this container, and a registry that it takes for Docker Hub.
# OUTSIDE is the address of one more registry whose certificate nobody has signed.
set -e
kind=$1 socket=$2 outside=$3

for cgroup in /sys/fs/cgroup /sys/fs/cgroup/*; do mount -o remount,rw,bind "$cgroup" 2>/dev/null || :; done
echo '{version: "0.1", storage: {filesystem: {rootdirectory: /var/lib/registry}}, http: {addr: "127.0.0.1:5000"}}' >/registry.yaml
docker-registry serve /registry.yaml >/registry.log 2>&1 &

case $kind in
containerd | overlay2)
    [ "$kind" = containerd ] && containerd=true || containerd=false
    exec dockerd --host "unix://$socket" --feature containerd-snapshotter=$containerd \
        --registry-mirror http://127.0.0.1:5000 --insecure-registry "$outside"
    ;;
esac

# Podman would raise these limits, which takes CAP_SYS_RESOURCE.
limit() { prlimit --$1 --noheadings --raw --output=HARD | sed "s/unlimited/-1/; s/.*/\"$1=&:&\"/"; }
printf '[containers]\ndefault_ulimits = [%s, %s]\n[engine]\nretry = 0\n' "$(limit nofile)" "$(limit nproc)" \
    >/etc/containers/containers.conf
cat >/etc/containers/registries.conf <<END
registry = [
    { prefix = "docker.io", location = "127.0.0.1:5000", insecure = true },
    { location = "127.0.0.1:5000", insecure = true },
    { location = "$outside", insecure = true },
]
END
# As Red Hat's systems do, for their subscriptions.
mkdir -p /usr/share/rhel/secrets
touch /usr/share/rhel/secrets/rhsm
echo /usr/share/rhel/secrets:/run/secrets >/etc/containers/mounts.conf

serve="podman system service --time 0 unix://$socket"
[ "$kind" = rootless ] || exec $serve
useradd --uid 1500 --home-dir /var/lib/containers alice
install -d -o alice /run/user/1500 /var/lib/containers "${socket%/*}"
chmod 666 /dev/net/tun
mount --make-rshared /
exec runuser -u alice -- env XDG_RUNTIME_DIR=/run/user/1500 $serve
