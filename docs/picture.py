"""`make picture`: take docs/pool.png from the first page of a real pool with real jobs."""

import os
import re
import secrets
from pathlib import Path

from playwright.sync_api import expect

from tests.support import bases, browser, web
from tests.support.desks import Lab
from tests.support.local import Local

# Each job's user, number of tasks, CPUs and MiB. The tasks sleep, so the workers can offer more than this machine has.
JOBS = [("ana", 2, 4, 6144), ("ben", 7, 1, 2048), ("chiara", 3, 2, 8192), ("dev", 40, 4, 4096)]
WORKERS = ["--workers=4", "--env=NUM_CPUS=8", "--env=MEMORY=32G"]
SIZE = {"width": 1400, "height": 780}

os.environ["CONDORBOX_DEBIAN_FROM"] = "mirror"
local, port = Local(f"lab-{secrets.token_hex(3)}"), web.two_free_ports()
site, users = web.Site(Lab(local, None), port), [f"--user={user}" for user, *_ in JOBS]
try:
    local("up", "--base", bases.image("debian12"), "--internal", "--web", port, *WORKERS, *users)
    site.api("ben").run("false")
    for user, tasks, cpus, memory in JOBS:
        api = site.api(user)
        api.wait_for(
            api.submit("sleep", "600", items=list(map(str, range(tasks))), cpus=cpus, memory=memory), "running"
        )
    with browser.chromium() as chromium, browser.signed_in(chromium, site, "ana", viewport=SIZE) as page:
        expect(page.locator("#total-cpus h2")).to_contain_text(re.compile(r"(7|8|9|10)\d%"))
        page.screenshot(path=Path(__file__).with_name("pool.png"))
finally:
    local("down", "--delete")
