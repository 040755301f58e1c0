"""`make picture`: draw docs/status.svg from the status of a real pool with real jobs."""

import io
import os
import secrets
import tempfile
from pathlib import Path

from rich.console import Console

from condorbox.engine import Engine
from condorbox.pool.pool import Pool
from condorbox.reports import dashboard, status
from tests.support import bases
from tests.support.shell import condorbox, docker, wait_for

BASE, NAME = "localhost/debian-stand-in", f"lab-{secrets.token_hex(1)}"
JOBS = {
    "ana": ["request_memory=1500 -queue 6", "hold=true -queue 1"],
    "ben": ["request_memory=2500 -queue 1", "request_gpus=1 -queue 2"],
}
# rich's own frame would fetch a font.
FRAME = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px ui-monospace, Menlo, Consolas, monospace }}
.{unique_id}-title {{ font: bold 18px sans-serif }}
{styles}</style>
<defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""

os.environ["CONDORBOX_DEBIAN_FROM"] = "mirror"
docker("tag", bases.image("debian12"), BASE)
with tempfile.TemporaryDirectory(prefix="analysis-") as share:
    os.chmod(share, 0o777)
    choices = ["--user=ana:2001", "--user=ben:2002", "--workers=2", "--cpus=2", "--memory=4G", "--internal"]
    try:
        condorbox("up", "--name", NAME, "--base", BASE, "--share", share, *choices)
        for user, jobs in reversed(JOBS.items()):
            for job in jobs:
                submit = ["condor_submit", "executable=/bin/sleep", "arguments=600", *job.split()]
                condorbox("shell", "--name", NAME, "--user", user, *submit, cwd=share)
        pool = Pool(Engine(), NAME)
        wait_for("the jobs", lambda: sum(slot["cpus"]["used"] for slot in status.read(pool)["slots"]) >= 3)
        console = Console(record=True, width=90, file=io.StringIO(), force_terminal=True)
        console.print(dashboard.picture(status.read(pool), bars=True))
        picture = console.export_svg(title="condorbox status", code_format=FRAME, unique_id="status")
        Path(__file__).with_name("status.svg").write_text(picture)
    finally:
        condorbox("down", "--name", NAME, "--delete")
        docker("rmi", BASE)
