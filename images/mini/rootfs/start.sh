#!/opt/htcondor/libexec/busybox sh
# The command of htcondor/mini. Any shell can run it, also in the background: it leaves the terminal alone.
exec /opt/htcondor/bin/condorbox-node minicondor </dev/null
