# Link, compile and fingerprint the runtime. If it is for this architecture, see that it runs.
cd /opt/htcondor
ln -s ../../../entrypoint lib/python3/dist-packages/entrypoint
ln -s entrypoint/wrappers/workaround_snakemake_plugin.py lib/python3/dist-packages/snakemake_executor_plugin_htcondor.py
ln -s start-ssh libexec/start-sftp
ln -s start-ssh libexec/start-scp
for name in condor_head condor_submit condor_wn personal_condor; do
    ln -s libexec/prp-start "start_$name.sh"
done
PYTHONHASHSEED=0 /usr/bin/python3 -B -m compileall -q --invalidation-mode unchecked-hash entrypoint lib/python3/dist-packages
/usr/bin/python3 -B entrypoint/condor/phrases.py /opt/htcondor
/usr/bin/python3 -B entrypoint/condor/reliance.py /opt/htcondor
digest=$(find . -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
echo "${digest%% *}" >share/digest

if cmp -s /usr/bin/busybox libexec/busybox; then
    bin/condor_version
    bin/condorbox-node --help >/dev/null
    bin/condorbox --help >/dev/null
    libexec/python3 -I -B -c 'import entrypoint.commands.autoscale, entrypoint.mpi.leader, entrypoint.web.service.__main__'
fi
find . ! -type d -exec touch -h -t 200001010000.00 {} +
