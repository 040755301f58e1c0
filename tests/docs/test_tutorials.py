"""Both tutorials, as they are written, on real pools."""

import shutil
import sys

import pytest
from playwright.sync_api import expect

from tests.support import browser
from tests.support.shell import clone_working_tree, run
from tests.support.tutorials import new_home, reader, steps

pytestmark = pytest.mark.tutorials

(INSTALL, VERSION), *FIRST_JOBS = steps("first-jobs.md")
CLONE = "~/condorbox\n"


@pytest.fixture
def home():
    with new_home() as folder:
        clone_working_tree(folder / "condorbox")
        yield folder


def wheel(home):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", home, home / "condorbox")
    shutil.rmtree(home / "condorbox")
    return f"{next(home.glob('*.whl'))}\n"


def find_the_sweep(link):
    with browser.chromium() as chromium, browser.new_page(chromium) as page:
        page.goto(link)
        browser.expect_user(page, "you")
        page.get_by_role("link", name="Jobs", exact=True).click()
        page.get_by_role("link", name="count.sh").click()
        expect(page.get_by_role("region", name="Summary")).to_contain_text("3 succeeded")
        expect(page.get_by_role("region", name="Standard output")).to_have_text("alpha has 3 words")


@pytest.mark.parametrize(
    "source", [lambda _: CLONE, wheel, lambda home: f"git+file://{home}/condorbox\n"], ids=["clone", "wheel", "git"]
)
def test_your_first_jobs(home, source):
    assert CLONE in INSTALL and "condorbox web\n" in dict(FIRST_JOBS)
    install = INSTALL.replace(CLONE, source(home))
    with reader(home) as you:
        you.follow(install, VERSION)
        for commands, shown in FIRST_JOBS:
            printed = you.follow(commands, shown)
            if commands == "condorbox web\n":
                find_the_sweep(printed.strip())
    assert (home / "study/gamma.txt").exists()


def test_a_pool_for_your_lab(home):
    with reader(home) as you:
        for commands, shown in [(INSTALL, VERSION), *steps("lab-pool.md")]:
            you.follow(commands, shown)
    assert (home / "lab/laptop/who.txt").read_text() == "bob\n"
