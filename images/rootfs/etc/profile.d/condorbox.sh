. /opt/htcondor/condor.sh
