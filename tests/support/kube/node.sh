#!/bin/bash
# Runs INSIDE the node container (see __init__.py): a whole cluster as plain processes.
set -euo pipefail
[ -e /.dockerenv ] || { echo "node.sh only runs inside the node container" >&2; exit 1; }
IP=10.244.0.1 K=/etc/kubernetes PKI=/etc/kubernetes/pki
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

# The node's address is on the pod bridge, since the container has no other network.
ip link add cni0 address 02:00:00:00:00:01 type bridge
ip addr add $IP/24 dev cni0
ip link set cni0 up
ip route add 10.96.0.0/16 dev cni0
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
mkdir -p $K /etc/cni/net.d /etc/containerd
cat >/etc/cni/net.d/10-pods.conflist <<E
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
E

cat >/etc/containerd/config.toml <<E
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
restrict_oom_score_adj = true  # a negative score needs CAP_SYS_RESOURCE
cni.bin_dir = "/usr/lib/cni"
E
start containerd
start etcd --data-dir /run/etcd --unsafe-no-fsync

# A CA like those of older clusters, with no key usage, which strict clients refuse.
mkdir $PKI
openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kubernetes \
    -addext basicConstraints=critical,CA:TRUE -keyout $PKI/ca.key -out $PKI/ca.crt

# kubeadm only makes keys and kubeconfigs. Given a version, it doesn't go online for one.
cat >$K/kubeadm.yaml <<E
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $IP}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
encryptionAlgorithm: ECDSA-P256
E
kubeadm init phase certs all --config $K/kubeadm.yaml
kubeadm init phase kubeconfig all --config $K/kubeadm.yaml

start kube-apiserver --advertise-address=$IP --etcd-servers=http://127.0.0.1:2379 \
    --service-cluster-ip-range=10.96.0.0/16 --authorization-mode=Node,RBAC \
    --allow-privileged --client-ca-file=$PKI/ca.crt \
    --tls-cert-file=$PKI/apiserver.crt --tls-private-key-file=$PKI/apiserver.key \
    --kubelet-client-certificate=$PKI/apiserver-kubelet-client.crt \
    --kubelet-client-key=$PKI/apiserver-kubelet-client.key \
    --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file=$PKI/sa.pub --service-account-signing-key-file=$PKI/sa.key
until kubectl get --raw /readyz &>/dev/null; do sleep 0.5; done

start kube-controller-manager --kubeconfig=$K/controller-manager.conf --leader-elect=false \
    --use-service-account-credentials --root-ca-file=$PKI/ca.crt \
    --service-account-private-key-file=$PKI/sa.key --secure-port=0
start kube-scheduler --kubeconfig=$K/scheduler.conf --leader-elect=false --secure-port=0

cat >$K/kubelet.yaml <<E
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$IP]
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
start kube-proxy --kubeconfig="$KUBECONFIG" --cluster-cidr=10.244.0.0/24 --conntrack-max-per-core=0 \
    --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0 --oom-score-adj=0

# As kubeadm's Corefile, without the forwarder. Names outside the cluster get NXDOMAIN.
cat >$K/Corefile <<E
cluster.local in-addr.arpa ip6.arpa {
    bind $IP
    errors
    kubernetes {
        kubeconfig $KUBECONFIG
        pods insecure
        ttl 30
    }
    cache 30
}
. {
    bind $IP
    template ANY ANY {
        rcode NXDOMAIN
    }
}
E
start coredns -conf $K/Corefile

wait -n || :
echo "a cluster process ended; see /var/log/*.log" >&2
exit 1
