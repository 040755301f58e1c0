"""Run this on the submit node, whose image needs PyPI's htcondor: python3 cubes.py"""

from pathlib import Path

import htcondor2

numbers = range(1, 4)
description = htcondor2.Submit(
    executable="/bin/sh",
    arguments="\"-c 'expr $(n) \\* $(n) \\* $(n)'\"",
    output="cube.$(n)",
    log="cubes.log",
)
cluster = htcondor2.Schedd().submit(description, itemdata=iter({"n": str(n)} for n in numbers)).cluster()

left = len(numbers)
for event in htcondor2.JobEventLog("cubes.log").events(stop_after=120):
    left -= event.cluster == cluster and event.type == htcondor2.JobEventType.JOB_TERMINATED
    if not left:
        break
print(*(Path(f"cube.{n}").read_text().strip() for n in numbers))
