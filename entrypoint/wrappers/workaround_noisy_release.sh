# After its work, condor_release wakes the schedd over UDP, even if the schedd has no UDP port. That fails and prints an
# error, but does no harm: the negotiator looks for jobs by itself. libexec/launch sources this, to drop that line.
#
# Fault of: HTCondor 25.14.1
# Shown by: tests/wrappers/test_submit_files.py::test_the_tools_that_act_on_a_job_print_no_error
set -o pipefail
{ /opt/htcondor/libexec/condor_release "$@" 2>&1 >&3 | sed '/AES not supported for UDP/d' >&2; } 3>&1
exit
