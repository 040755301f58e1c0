"""Run a job from outside the pool. Needs `pip install htcondor`, and CONDOR_CONFIG as `condorbox client` prints it."""

import time
from pathlib import Path

import htcondor2

COMPLETED, HELD = 4, 5

Path("words.txt").write_text("to be or not to be\n")
job = htcondor2.Submit(
    {
        "executable": "/usr/bin/wc",
        "arguments": "-w",
        "input": "words.txt",
        "output": "count.txt",
        "transfer_executable": "false",
    }
)

schedd = htcondor2.Schedd()
result = schedd.submit(job, spool=True)
schedd.spool(result)  # sends the input files

mine = f"ClusterId == {result.cluster()}"
while (ad := schedd.query(mine)[0])["JobStatus"] != COMPLETED:
    if ad["JobStatus"] == HELD and ad["HoldReasonCode"] != 16:  # 16: its files are just arriving
        raise SystemExit(ad["HoldReason"])
    time.sleep(1)

schedd.retrieve(mine)  # fetches the output
print(f"{ad['Owner']}'s job counted {Path('count.txt').read_text().strip()} words")
