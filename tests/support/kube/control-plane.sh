# shellcheck shell=bash
# The part of node.sh that only the first node runs.
start etcd --data-dir /run/etcd --unsafe-no-fsync

# A CA like those of older clusters, with no key usage, which strict clients refuse.
mkdir $PKI
openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kubernetes \
    -addext basicConstraints=critical,CA:TRUE -keyout $PKI/ca.key -out $PKI/ca.crt

# kubeadm only makes keys and kubeconfigs. Given a version, it doesn't go online for one.
cat >$K/kubeadm.yaml <<E
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: "$IP"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
encryptionAlgorithm: ECDSA-P256
networking: {serviceSubnet: "$SERVICES"}
E
kubeadm init phase certs all --config $K/kubeadm.yaml
kubeadm init phase kubeconfig all --config $K/kubeadm.yaml

# What the second node needs to join. The nodes share /mnt.
install -D -t /mnt/.joining/pki $PKI/ca.crt
cp "$KUBECONFIG" /mnt/.joining
kubeadm kubeconfig user --config $K/kubeadm.yaml --org system:nodes --client-name system:node:second \
    >/mnt/.joining/kubelet.conf

start kube-apiserver --advertise-address=$IP --etcd-servers=http://127.0.0.1:2379 \
    --service-cluster-ip-range=$SERVICES --authorization-mode=Node,RBAC \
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
