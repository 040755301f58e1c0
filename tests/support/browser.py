"""A real Chromium, and pages in it that are signed in."""

import os
import shutil
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.shell import REPO, run

PATIENCE = 120_000  # in milliseconds
PHONE, LAPTOP, WALL = ({"width": w, "height": h} for w, h in ((375, 740), (1366, 850), (1920, 1080)))

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "these tests need Chromium: apt-get install chromium"
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        run("gcc", "-shared", "-fPIC", "-o", library := f"{work}/steady.so", REPO / "tests/support/steady_network.c")
        variables = os.environ | {"LD_PRELOAD": library}
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"], env=variables)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def new_page(browser, **options):
    """In a profile of its own. `page.requested` has each address that it asked for, and `page.errors` what went wrong.

    Chromium logs each refusal that a script gets, such as a 401. Those are left to the test.
    """
    with browser.new_context(**{"viewport": LAPTOP, "locale": "en-GB"} | options) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.requested, page.errors = [], []

        def note(message):
            is_a_refusal = "Failed to load resource" in message.text and any(
                part in message.location["url"] for part in ("/api/", "/view")
            )
            if message.type == "error" and not is_a_refusal:
                page.errors.append(message.text)

        context.on("request", lambda request: page.requested.append(request.url))
        context.on("requestfailed", lambda request: print(request.failure, request.url))  # for a failed test's report
        page.on("console", note)
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page


def expect_user(page, user):
    expect(page.get_by_role("banner").locator("#user")).to_have_text(user)


@contextmanager
def signed_in(browser, site, user, **options):
    """On the pool's first page, by a link."""
    with new_page(browser, **options) as page:
        page.goto(site.link(user))
        expect_user(page, user)
        yield page
