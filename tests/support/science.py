"""Real work that has to run the same on Docker and on Kubernetes."""

import re

from tests.support.shell import wait_for


def assert_lammps_agrees(submit):
    job = submit.example("lammps", "argon.sub")
    spread = job.output("argon.out")
    alone = submit.script(
        "lmp -in argon.in", f"transfer_input_files = {job.folder}/argon.in\nrequest_memory = 512"
    ).output()
    assert "with 4 MPI tasks" in spread and "with 1 MPI tasks" in alone
    assert len(set(job.hosts())) == 2
    energies = [re.search(r"^final energy (\S+)", text, re.MULTILINE)[1] for text in (spread, alone)]
    assert energies[0] == energies[1]


def assert_dask_example_works(submit):
    folder = submit.example_folder("dask")
    assert submit.as_user(f"cd {folder}; python squares.py").splitlines() == [
        "2 workers found 328350",
        "no workers are left",
    ]
    wait_for("an empty queue", lambda: not submit.as_user("condor_q -af ClusterId"))
    assert submit.as_user(f"grep -l 'Registered to' {folder}/dask-logs/*.err | wc -l") == "2"
