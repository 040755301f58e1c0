import subprocess

JOB = """
executable = /bin/sort
arguments = -n numbers
output = sorted
log = job.log
queue
"""


def test_a_job_sorts_my_file(tmp_path):
    (tmp_path / "numbers").write_text("10\n9\n")
    subprocess.run(["condor_submit", "-"], input=JOB, text=True, cwd=tmp_path, check=True)
    subprocess.run(["condor_wait", "-wait", "60", "job.log"], cwd=tmp_path, check=True)
    assert (tmp_path / "sorted").read_text() == "9\n10\n"
