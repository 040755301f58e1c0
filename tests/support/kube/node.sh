#!/bin/bash
# node.sh NUMBER FAMILY runs INSIDE a node's container (see machines.py), and starts its parts as plain processes.
# Node 0 also has the control plane. FAMILY is ipv4 or ipv6, and the cluster has no address of the other.
set -euo pipefail
[ -e /.dockerenv ] || { echo "node.sh only runs inside the node container" >&2; exit 1; }
N=$1 OTHER=$((1 - $1)) K=/etc/kubernetes PKI=/etc/kubernetes/pki
if [ "$2" = ipv6 ]; then
    PODS=fd00:244:%d::%d LAN=fd00:245::%d BITS=64 ALL_PODS=fd00:244::/48 SERVICES=fd00:96::/112 FLAGS=nodad
    sysctl -qw net.ipv6.conf.{all,default}.{disable_ipv6=0,accept_dad=0,forwarding=1} net.bridge.bridge-nf-call-ip6tables=1
else
    PODS=10.244.%d.%d LAN=10.245.0.%d BITS=24 ALL_PODS=10.244.0.0/16 SERVICES=10.96.0.0/16 FLAGS=
    sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
fi
IP=$(printf $PODS $N 1) FIRST=$(printf $PODS 0 1)
start() { "$@" >"/var/log/$1.log" 2>&1 & }

# kubelet wants these host-wide tunables. Show it private copies, so the real ones stay.
for t in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    f=$(mktemp); echo "${t#*=}" >"$f"; mount --bind "$f" "/proc/sys/${t%=*}"
done
# With a private cgroup namespace these mounts show only this container's own groups.
for m in $(findmnt -lnt cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$m"; done
mount --make-rshared /

# (Untested.) On cgroup v2 a group that delegates controllers may hold no process itself.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    mkdir /sys/fs/cgroup/init
    for p in $(</sys/fs/cgroup/cgroup.procs); do echo "$p" >/sys/fs/cgroup/init/cgroup.procs || :; done
    sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

# The node's address is on the pod bridge. A second bridge takes the cable to the other node, if there is one.
ip link add cni0 up address 02:00:00:00:00:0$((N + 1)) type bridge
ip addr add $IP/$BITS dev cni0 $FLAGS
ip route add $SERVICES dev cni0
ip link add lan up address 02:00:00:00:01:0$((N + 1)) type bridge
ip addr add "$(printf $LAN $((N + 1)))/$BITS" dev lan $FLAGS
ip route add "$(printf $PODS $OTHER 0)/$BITS" via "$(printf $LAN $((OTHER + 1)))" src $IP
mkdir -p $K /etc/cni/net.d /etc/containerd
cat >/etc/cni/net.d/10-pods.conflist <<E
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "$(printf $PODS $N 0)/$BITS"}}]}
E

cat >/etc/containerd/config.toml <<E
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
restrict_oom_score_adj = true  # a negative score needs CAP_SYS_RESOURCE
cni.bin_dir = "/usr/lib/cni"
E
start containerd
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done # or the kubelet exits

if [ $N = 0 ]; then
    . "$(dirname "$0")/control-plane.sh"
else
    cp -r /mnt/.joining/. $K
fi

cat >$K/kubelet.yaml <<E
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
authorization: {mode: AlwaysAllow}
clusterDNS: ["$FIRST"]
clusterDomain: cluster.local
resolvConf: ""
protectKernelDefaults: true
oomScoreAdj: 0
failSwapOn: false
failCgroupV1: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, imagefs.available: 0%, nodefs.inodesFree: 0%}
E
start kubelet --config=$K/kubelet.yaml --kubeconfig=$K/kubelet.conf --node-ip=$IP

# The zeros keep kube-proxy from resizing the host-wide conntrack table.
start kube-proxy --kubeconfig="$KUBECONFIG" --cluster-cidr=$ALL_PODS --conntrack-max-per-core=0 \
    --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 --oom-score-adj=0

wait -n || :
echo "a cluster process ended; see /var/log/*.log" >&2
exit 1
