#!/opt/htcondor/libexec/busybox sh
# The command of HTCondor's official images. Any shell can run it.
CONDORBOX_LAYOUT=official exec /opt/htcondor/bin/condorbox-node "$@"
