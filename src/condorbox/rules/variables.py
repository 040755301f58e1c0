"""The variables that the job commands treat in a way of their own. Each task imports this, so it imports nothing."""

ITEM = "CONDORBOX_ITEM"
# Each names the folder of an active environment. The first wins over the second.
ENVIRONMENTS = {"VIRTUAL_ENV": "virtualenv", "CONDA_PREFIX": "conda environment"}
# In a job's value for one of these, the entry $NAME stands for the image's value.
SEARCH_PATHS = (
    *("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "MANPATH"),
    *("PYTHONPATH", "PERL5LIB", "CLASSPATH", "NODE_PATH", "R_LIBS", "R_LIBS_SITE"),
)
