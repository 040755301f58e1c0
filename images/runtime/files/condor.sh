# Source this to use the pool from a shell.
if [ -r /var/lib/htcondor/run/environment.sh ]; then . /var/lib/htcondor/run/environment.sh; fi
case :$PATH: in *:/opt/htcondor/bin:*) ;; *) PATH=$PATH:/opt/htcondor/bin ;; esac
export PATH CONDOR_CONFIG=/opt/htcondor/etc/condor_config
