# In a container, the master does not find a dead schedd's young children. They would fight their successors for
# the jobs. The jobs themselves run on. libexec/start-schedd sources this.
#
# Fault of: HTCondor 25.14.1
# Shown by: tests/recovery/test_faults.py::test_a_dag_outlives_a_killed_schedd
/opt/htcondor/libexec/busybox killall -q -9 condor_shadow condor_dagman
