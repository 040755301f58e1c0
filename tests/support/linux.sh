#!/bin/bash
# Serve a kernel of its own in this container: user-mode Linux, whose root is the container's.
#   linux.sh boot SOCKET MEMORY [DOCKERD'S OPTION ...]   start it, with its Docker at SOCKET
#   linux.sh run COMMAND ...                             run a command under it, as root
#   linux.sh                                             its init
set -eu
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
OUTSIDE=10.213.0.1 INSIDE=10.213.0.2 STATE=/var/lib/linux
ssh=(ssh -qT -i $STATE/key -o StrictHostKeyChecking=no -o ControlPath=$STATE/control)

boot() {
    local socket=$1 memory=$2
    echo "${@:3}" >$STATE/dockerd-options
    ssh-keygen -qt ed25519 -N '' -f $STATE/key
    truncate --size=20G $STATE/disk
    mkfs.ext4 -q -O ^has_journal $STATE/disk
    ip tuntap add tap0 mode tap
    ip address add $OUTSIDE/30 dev tap0
    ip link set tap0 up
    linux.uml "mem=$memory" root=/dev/root rootfstype=hostfs rw "init=$0" ubd0=$STATE/disk \
        vec0:transport=tap,ifname=tap0 seccomp=auto con=null con0=null,fd:1 quiet &
    until [ -e $STATE/up ]; do kill -0 $!; sleep 0.2; done
    "${ssh[@]}" -MN -L "$socket:/run/docker.sock" $INSIDE &
    wait -n
}

init() {
    mount -t proc proc /proc
    mount -t sysfs sysfs /sys
    mount -t cgroup2 -o nsdelegate cgroup2 /sys/fs/cgroup # as systemd mounts it
    mkdir -p /dev/shm /dev/pts /disk
    mount -t devpts devpts /dev/pts
    mount -t tmpfs tmpfs /dev/shm
    mount -t tmpfs tmpfs /run
    ln -s /proc/self/fd /dev/fd
    ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
    # The container's files cannot hold an overlay or be exported, so these are on a disk.
    mount /dev/ubda /disk
    for folder in /var/lib/{docker,containers,nfs} /srv /home; do
        mkdir -p $folder /disk/${folder##*/}
        mount --bind /disk/${folder##*/} $folder
    done
    # Nor can they belong to a user. The folders that the host has mounted in /tmp stay.
    mkdir -m 1777 /disk/tmp
    for folder in $(find /tmp -mindepth 1 -maxdepth 1 -type d); do
        mount --bind --mkdir $folder /disk$folder
    done
    mount --rbind /disk/tmp /tmp
    mount --make-rshared /
    modprobe -a overlay bridge veth
    hostname linux
    ip link set lo up
    ip address add $INSIDE/30 dev vec0
    ip link set vec0 up
    mkdir /run/sshd
    /usr/sbin/sshd -h $STATE/key -o AuthorizedKeysFile=$STATE/key.pub -o StrictModes=no -o UsePAM=no -o MaxSessions=100
    # This kernel has no NAT for IPv4, which Docker uses to lead a container's port 53 to its name server.
    printf '#!/bin/sh\nexec %s instead_of_nat "$@"\n' "$0" >/usr/local/bin/iptables
    chmod +x /usr/local/bin/iptables
    dockerd --iptables=false --ip6tables=false --feature containerd-snapshotter=false $(<$STATE/dockerd-options) \
        >/var/log/dockerd.log 2>&1 &
    touch $STATE/up
    exec catatonit -P
}

# Docker calls it in the container's network.
instead_of_nat() {
    [[ $* =~ -I.*udp.*--to-destination\ (127.0.0.11):([0-9]+) ]] || return 0
    dnsmasq --listen-address=127.0.0.11 --bind-interfaces --no-hosts --no-resolv --cache-size=0 --pid-file= \
        "--server=${BASH_REMATCH[1]}#${BASH_REMATCH[2]}" &>/dev/null
}

run() { exec "${ssh[@]}" $INSIDE "exec ${*@Q}"; }

"${@:-init}"
