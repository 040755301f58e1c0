"""A user's way through the pages in Firefox. test_pages.py has the details, in Chromium."""

import pytest

from tests.support import firefox, web
from tests.support.desks import GO
from tests.support.shell import wait_for

pytestmark = pytest.mark.web
IS_DRAWN = "[...document.querySelectorAll('canvas')].some(plot => Chart.getChart(plot))"


def test_a_user_signs_in_follows_a_job_retries_it_and_sees_their_usage():
    with web.site() as site, firefox.window() as page:
        ann, folder = site.api("ann"), site.lab.desk().folder
        script = f"echo first $((6 * 7)); {GO}; test -e mended && echo second $((7 * 7))"
        job = ann.submit("sh", "-c", script, folder=str(folder), name="trial")
        page.open(site.link("ann"))
        page.find("//*[@aria-label='In use']")
        page.open(f"{site.url}/jobs")
        page.click(f"//*[@id='job-{job}']//a")
        page.wait_for_text("first 42")

        (folder / "go").touch()
        page.wait_for_text("Failed tasks")
        (folder / "mended").touch()
        page.click("//button[normalize-space()='Retry']")
        page.wait_for_text("second 49")

        wait_for("it to end", lambda: ann.get(f"jobs/{job}")["tasks"]["succeeded"])
        page.open(f"{site.url}/usage")
        wait_for("the plot", lambda: page.evaluate(IS_DRAWN))
        page.click("//button[normalize-space()='Sign out']")
        page.wait_for_text("paste your token")
