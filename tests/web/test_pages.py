"""The pages of a real pool, in a real Chromium. Each test also fails on a script's error, or a request to elsewhere."""

import json
import re
import secrets
from contextlib import ExitStack
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support import browser, web
from tests.support.desks import GO
from tests.support.shell import wait_for

pytestmark = pytest.mark.web
MARKUP = "<img src=//x.invalid onerror=alert(1)><script>alert(2)</script>\"'&amp;{{7*7}}"
SECRET = "localStorage['condorbox.session']"


@pytest.fixture(scope="module")
def site():
    with web.site() as new:
        yield new


@pytest.fixture(scope="module")
def ann(site):
    return site.api("ann")


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as new:
        yield new


@pytest.fixture
def visit(site, chromium):
    """Opens a path in a new browser, as a user or signed out."""
    pages = []

    def open_page(path, user="ann", **options):
        pages.append(page := stack.enter_context(browser.new_page(chromium, base_url=site.url, **options)))
        page.on("dialog", lambda dialog: page.errors.append(f"a script ran: {dialog.message}") or dialog.dismiss())
        page.goto(f"{path}#{site.link(user).partition('#')[2]}" if user else path)
        browser.expect_user(page, user or "")
        return page

    with ExitStack() as stack:
        yield open_page
    for page in pages:
        assert not page.errors
        assert {url.removeprefix("blob:").startswith(f"{site.url}/") for url in page.requested} == {True}


@pytest.fixture(scope="module")
def sweep(ann):
    """Its second task has failed. All that a user can write is markup."""
    script = 'echo "out $1"; echo "err $1" >&2; sleep 1; test "$1" = fine'
    return ann.run("sh", "-c", script, "sh", "{}", items=["fine", MARKUP], name=MARKUP, memory=200)


@pytest.fixture
def folder(site):
    return site.lab.desk().folder


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def listed(page):
    return region(page, "Jobs").get_by_role("rowheader").locator(".id")


def refreshed(page):
    """Wait until a refresh that began after now is on the page. The next begins only then."""
    for _ in range(2):
        page.wait_for_event("request", lambda request: "x-refresh" in request.headers)


def test_a_link_works_once_and_leaves_the_address_bar(site, visit):
    link, first, second = site.link("ann"), visit("/", None), visit("/", None)
    expect(first.get_by_role("form", name="Sign in")).to_contain_text("condorbox web")
    first.goto(link)
    browser.expect_user(first, "ann")
    assert "sign-in" not in first.url and not first.context.cookies()
    second.goto(link)
    expect(second.get_by_role("alert")).to_contain_text("works only once")
    expect(second.get_by_role("form", name="Sign in")).to_be_visible()
    # A used link does not end the session that a browser has.
    first.goto(link)
    expect(first.get_by_role("alert")).to_contain_text("works only once")
    expect(region(first, "In use")).to_be_visible()


def test_a_pasted_token_signs_in_and_signing_out_ends_the_session_in_every_tab(site, visit):
    page, token = visit("/jobs/", None), site.token("bob")
    for wrong, answer in (("“quoted”", "no token"), (token[:-4], "no token of this pool's")):
        page.get_by_label("paste your token").fill(wrong)
        button(page, "Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text(answer)
    page.get_by_label("paste your token").fill(f"\ufeff {token[:40]} {token[40:]} ")
    button(page, "Sign in").click()
    expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    session, other = web.Api(site.url, page.evaluate(SECRET)), page.context.new_page()
    assert session.token != token and session.get("me")["user"] == "bob"
    other.goto("/usage")
    browser.expect_user(other, "bob")
    button(page, "Sign out").click()
    for tab in (page, other):
        expect(tab.get_by_role("form", name="Sign in")).to_be_visible()
        expect(tab.locator("#content")).to_be_empty()
    session("GET", "me", 401)


def test_a_session_that_ends_elsewhere_returns_to_the_sign_in(site, visit):
    page = visit("/")
    expect(region(page, "In use")).to_be_visible()
    web.Api(site.url, page.evaluate(SECRET))("DELETE", "session")
    expect(page.get_by_role("alert")).to_contain_text("session has ended")
    expect(page.get_by_role("form", name="Sign in")).to_be_visible()
    expect(page.locator("#content")).to_be_empty()


@pytest.mark.parametrize("path", ["", "/jobs", "/jobs/JOB", "/jobs/JOB/notebook", "/usage", "/notebook"])
def test_only_a_visitor_who_is_signed_in_gets_content(site, ann, sweep, path):
    path, stranger = path.replace("JOB", sweep), web.Api(site.url)
    assert stranger("GET", path or "/").text == ann("GET", "/").text
    stranger("GET", f"/view{path}", 401)
    assert "<h1" in ann("GET", f"/view{path}").text


def test_names_items_and_output_stay_text(visit, sweep):
    page = visit("/jobs")
    page.get_by_role("link", name=f"{sweep} {MARKUP}").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Job {sweep} {MARKUP}")
    expect(region(page, "Failed tasks")).to_contain_text(f"err {MARKUP}")
    expect(region(page, "Tasks").get_by_role("row").nth(1)).to_contain_text(f"{sweep}.1 {MARKUP} failed")
    expect(region(page, "Standard output")).to_have_text(f"out {MARKUP}")
    refreshed(page)
    expect(region(page, "Standard error")).to_have_text(f"err {MARKUP}")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.get_by_role("link", name=f"{sweep}.0").click()
    expect(region(page, "Standard output")).to_have_text("out fine")


def test_reasons_and_what_is_in_the_address_stay_text(site, ann, visit):
    job = ann.submit("sleep", "600")
    site.local("shell", "--user", "ann", "condor_hold", "-reason", "<img src=x><script>alert(2)</script>", job)
    page = visit(f"/jobs/{job}")
    expect(region(page, "Failed tasks")).to_contain_text("<script>alert(2)</script>")
    for path, shown in (
        ("/", "<script>alert(2)</script>"),
        ("/jobs/<img src=x>", "'<img src=x>' is not a job's id"),
        ("/jobs?since=<img src=x>", "'<img src=x>' is not a time"),
    ):
        page.goto(path)
        expect(page.get_by_role("main")).to_contain_text(shown)
        expect(page.locator("main img, main script")).to_have_count(0)
    page.goto('/jobs?name="><img src=x>')
    expect(page.get_by_label("Name")).to_have_value('"><img src=x>')
    ann("POST", f"jobs/{job}/cancel")


def test_another_user_sees_that_there_is_a_job_and_no_more(visit, sweep):
    owner, other = (visit("/jobs?all_users=true", user) for user in ("ann", "bob"))
    expect(owner.locator(f"#job-{sweep}").get_by_role("link")).to_contain_text(MARKUP)
    expect(other.locator(f"#job-{sweep}")).to_contain_text(f"{sweep} private ann")
    expect(other.locator(f"#job-{sweep}").get_by_role("link")).to_have_count(0)
    assert "alert(" not in other.content()
    for path in (f"/jobs/{sweep}", f"/jobs/{sweep}.1"):
        other.goto(path)
        expect(other.get_by_role("main")).to_contain_text("is ann's, and only they may see it")
        assert "alert(" not in other.content()


def test_the_glance_follows_the_pool(ann, visit):
    page = visit("/", "bob", viewport=browser.WALL)
    expect(region(page, "In use")).to_contain_text(re.compile(r"0 of 4\s+in use"))
    job = ann.submit("sleep", "600", items=list("abc"), cpus=2)
    ours = region(page, "People").get_by_role("row").filter(has_text="ann").get_by_role("cell")
    expect(ours).to_contain_text(["2", "1", "4"])
    expect(region(page, "In use")).to_contain_text(re.compile(r"4 of 4\s+in use"))
    expect(page.locator("#workers").get_by_role("listitem")).to_contain_text("CPUs by user: ann 4")
    assert page.evaluate("document.documentElement.scrollHeight") == browser.WALL["height"]
    ann("POST", f"jobs/{job}/cancel")
    expect(region(page, "In use")).to_contain_text(re.compile(r"0 of 4\s+in use"))


def test_a_refresh_keeps_focus_typing_and_selection(ann, visit, sweep):
    page = visit(f"/jobs/{sweep}")
    (memory := page.get_by_role("textbox", name="Memory")).press_sequentially("15")
    refreshed(page)
    page.keyboard.type("00M")
    expect(memory).to_have_value("1500M")
    page.goto("/jobs")
    (link := page.get_by_role("link", name=f"{sweep} {MARKUP}")).focus()
    link.evaluate("link => getSelection().selectAllChildren(link.lastChild)")
    newer = ann.run("true")
    expect(listed(page).first).to_have_text(newer)
    expect(link).to_be_focused()
    assert page.evaluate("getSelection().toString()") == MARKUP


def test_a_refresh_takes_its_turn_and_a_hidden_tab_asks_nothing(visit):
    page = visit("/jobs")
    page.clock.install()
    with page.expect_request("**/view/jobs*") as first:
        page.reload()
    assert "x-refresh" not in first.value.headers
    page.requested.clear()
    refreshed(page)
    assert not [url for url in page.requested if "/api/" in url]
    hide = "hidden => { Object.defineProperty(document, 'hidden', {value: hidden, configurable: true}); "
    hide += "document.dispatchEvent(new Event('visibilitychange')) }"
    page.evaluate(hide, True)
    page.get_by_label("Name").fill("no job has this name")
    expect(page.get_by_role("link", name="Clear the filters")).to_be_visible()
    page.requested.clear()
    page.clock.run_for(20_000)
    assert not page.requested
    with page.expect_request("**/view/jobs*"):
        page.evaluate(hide, False)


def test_a_late_answer_does_not_replace_a_newer_one(visit, sweep):
    page, delayed = visit("/jobs"), []
    expect(page.locator(f"#job-{sweep}")).to_be_visible()
    page.route("**/view/jobs?", lambda route: delayed.append(route))
    wait_for("a refresh", lambda: page.title() and delayed)  # Playwright calls the route only during a call of ours
    with page.expect_event("requestfailed", lambda request: request is delayed[0].request):
        page.get_by_label("Name").fill("no job has this name")
    expect(region(page, "Jobs")).to_contain_text("No job matches")


def test_a_page_is_marked_stale_while_the_pool_is_away(visit, sweep):
    page = visit(f"/jobs/{sweep}")
    expect(region(page, "Standard output")).to_contain_text("out")
    page.context.set_offline(True)
    expect(page.locator("#stale")).to_contain_text("Not up to date: the pool does not answer. This is how it was at")
    expect(region(page, "Standard output")).to_contain_text("out")
    page.context.set_offline(False)
    expect(page.locator("#stale")).to_be_empty()


def test_output_is_live_and_readable_and_can_be_downloaded(ann, visit, folder):
    script = rf"""seq 20000; printf '\033[32m10%%\r100%%\033[0m\n'; {GO}; seq 20001 20100; echo late >&2
        until [ -e end ]; do sleep 0.1; done; echo last"""
    page = visit(f"/jobs/{ann.submit('sh', '-c', script, folder=str(folder))}")
    output = region(page, "Standard output")
    at_the_end = "box => box.scrollTop > 0 && box.scrollHeight - box.scrollTop - box.clientHeight < 2"
    expect(output).to_contain_text(re.compile(r"20000\s100%$"))
    assert output.evaluate(at_the_end)
    (folder / "go").touch()
    expect(region(page, "Standard error")).to_have_text("late")
    expect(output).to_contain_text(re.compile("20100$"))
    assert output.evaluate(at_the_end)
    # Someone who scrolls back keeps their place, and gets the rest on their return.
    output.evaluate("box => box.scrollTop = 500")
    expect(page.get_by_text("Paused until")).to_be_visible()
    (folder / "end").touch()
    expect(region(page, "Summary")).to_contain_text("succeeded")
    assert output.evaluate("box => box.scrollTop") == 500 and "last" not in output.text_content()
    output.press("End")
    expect(output).to_contain_text(re.compile("last$"))
    with page.expect_download() as download:
        button(page, "Download: standard output").click()
    whole = download.value.path().read_bytes()
    assert whole.startswith(b"1\n2\n") and whole.endswith(b"20100\nlast\n") and b"\x1b[32m10%\r" in whole


def test_filters_are_in_the_address_and_hold_across_pages(site, ann, visit, sweep):
    name = secrets.token_hex(4)
    submit = ["condor_submit", "executable=/bin/true", "hold=true", f"batch_name={name}", "-queue", "1"]
    site.local("shell", "--user", "ann", "sh", "-c", 'cd; for _ in $(seq 52); do "$@"; done', "sh", *submit)
    ids = [job["id"] for job in ann.get("jobs", name=name, limit=100)["jobs"]]
    page = visit("/jobs?from=a-mail")
    page.get_by_label("State").select_option("failed")
    expect(page.locator(f"#job-{sweep}")).to_be_visible()
    expect(page.locator(f"#job-{ids[0]}")).to_have_count(0)
    page.get_by_label("State").select_option("held")
    page.get_by_label("Name").fill(f" {name} ")
    expect(page.get_by_role("link", name="Older")).to_have_attribute("href", re.compile(name))
    expect(listed(page)).to_have_text(ids[:50])
    assert "state=held" in page.url and name in page.url
    page.get_by_role("link", name="Older").click()
    expect(listed(page)).to_have_text(ids[50:])
    expect(page.get_by_label("Name")).to_have_value(name)
    page.get_by_role("link", name="Newest").click()
    expect(listed(page)).to_have_text(ids[:50])
    site.local("shell", "--user", "ann", "condor_rm", *ids)


def test_a_sweep_has_pages_says_why_it_waits_and_is_cancelled_only_on_confirmation(ann, visit):
    job = ann.submit("sleep", "600", items=list(map(str, range(60))), cpus=4)
    page = visit(f"/jobs/{job}")
    expect(region(page, "Summary")).to_contain_text("1 running 59 waiting")
    expect(page.locator("#why")).to_contain_text("Why it waits: it ")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#tasks").get_by_role("rowheader")).to_have_text([f"{job}.{task}" for task in range(50, 60)])
    button(page, "Cancel job").click()
    refreshed(page)
    button(page, "Keep it").click()
    assert not ann.get(f"jobs/{job}")["tasks"]["cancelled"]
    button(page, "Cancel job").click()
    button(page, "Yes, cancel it").click()
    expect(region(page, "Summary")).to_contain_text("60 cancelled")
    expect(button(page, "Cancel job")).to_have_count(0)


def test_a_retry_suggests_more_time_and_takes_sizes_as_they_are_typed(ann, visit, folder):
    job = ann.run("sh", "-c", f"{GO}; echo enough time", folder=str(folder), time=1)
    page = visit(f"/jobs/{job}")
    expect(page.get_by_label("Time limit")).to_have_value("2s")
    page.get_by_label("Time limit").fill(" 10 min")
    page.get_by_role("textbox", name="Memory").fill("300")
    button(page, "Retry").click()
    expect(page.get_by_role("alert")).to_contain_text("has no unit. Write 300M or 300G")
    (folder / "go").touch()
    page.get_by_role("textbox", name="Memory").fill("0.25 GB")
    button(page, "Retry").click()
    expect(region(page, "Standard output")).to_have_text("enough time")
    assert ann.get(f"jobs/{job}")["memory"] == 256


def test_the_keyboard_alone_finds_a_failed_job_and_retries_it(ann, visit, folder):
    job = ann.run("test", "-e", "go", folder=str(folder), name="by keys")
    (folder / "go").touch()
    page = visit("/")

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("it => it.matches(':focus') && getComputedStyle(it).outlineStyle === 'solid'"):
                return
        pytest.fail(f"{target} is never focused and marked")

    tab_to(page.get_by_role("link", name="Jobs"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Name"))
    page.keyboard.type("by keys\n")
    expect(listed(page)).to_have_text([job])
    for target in (page.get_by_role("link", name="by keys"), button(page, "Retry")):
        tab_to(target)
        page.keyboard.press("Enter")
    expect(region(page, "Summary")).to_contain_text("succeeded")
    expect(page.locator("#content")).to_be_focused()


def test_plots_show_the_pools_figures_in_the_browsers_zone(ann, visit, sweep):
    page = visit(f"/jobs/{sweep}", timezone_id="Asia/Kolkata")
    drawn = "canvas => Object.fromEntries(Chart.getChart(canvas).data.datasets.map(set => [set.label, set.data]))"
    job = ann.get(f"jobs/{sweep}")
    memory = page.get_by_role("img", name=re.compile("Peak memory.* of 200M requested")).locator("canvas")
    assert memory.evaluate(drawn) == {"Used": [task["peak_memory"] for task in job["use"]], "Requested": [200, 200]}
    local = datetime.fromtimestamp(job["submitted"], ZoneInfo("Asia/Kolkata"))
    expect(region(page, "Summary").locator("time")).to_contain_text(f"{local:%H:%M}")
    page.get_by_role("link", name="Usage").click()
    expect(page.locator("#totals time")).to_contain_text("00:00")
    page.get_by_role("link", name="24 hours").click()
    expect(page.get_by_role("link", name="24 hours")).to_have_attribute("aria-current", "true")
    plotted = page.get_by_role("img", name="CPU hours").locator("canvas").evaluate(drawn)
    (total,) = (user for user in ann.get("usage", since="24h")["users"] if user["user"] == "ann")
    assert len(plotted["Requested"]) == 24
    assert sum(plotted["Requested"]) == pytest.approx(total["cpu_requested"], abs=1e-4) and total["cpu_requested"]
    expect(page.locator("#totals").get_by_role("rowheader")).to_have_text(["ann"])


def test_nothing_scrolls_sideways_on_a_phone(ann, visit, sweep):
    long = ann.run("sh", "-c", 'echo "$0"; exit 1', "{}", items=["w" * 300, "v" * 300], name="n" * 100)
    page = visit("/", viewport=browser.PHONE, is_mobile=True)
    for path in (
        "/",
        "/jobs?all_users=true",
        f"/jobs/{sweep}",
        f"/jobs/{long}",
        f"/jobs/{long}.1",
        "/usage",
        "/notebook",
    ):
        page.goto(path)
        expect(page.locator("#content h1")).to_be_attached()
        expect(page.locator(".plot:empty")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == browser.PHONE["width"], path
        assert not page.evaluate(
            "[...document.querySelectorAll('.scrolls')].some(it => it.scrollWidth > it.clientWidth)"
        )
        expect(page.locator("#user")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_chosen(visit):
    page = visit("/", color_scheme="dark")

    def is_dark():
        return max(json.loads(f"[{page.evaluate('getComputedStyle(document.body).backgroundColor')[4:-1]}]")) < 64

    expect(toggle := button(page, "Dark theme")).to_have_attribute("aria-pressed", "true")
    assert is_dark()
    toggle.click()
    assert not is_dark()
    page.reload()
    expect(toggle).to_have_attribute("aria-pressed", "false")
    assert not is_dark()
    toggle.click()
    assert is_dark()
    page.emulate_media(color_scheme="light")
    expect(toggle).to_have_attribute("aria-pressed", "false")
    assert not is_dark()


def test_the_notebook_form_starts_a_job_and_tells_of_an_image_without_jupyterlab(site, ann, visit):
    page = visit("/")
    page.get_by_role("link", name="New notebook").click()
    form = page.get_by_role("form", name="New notebook")
    expect(form).to_contain_text("idle for 60 minutes")
    expect(form.get_by_label("GPUs")).to_have_count(0)
    form.get_by_label("CPUs").fill("2")
    form.get_by_label("Memory").fill("300M")
    button(page, "Start notebook").click()
    expect(page.locator("#opening").get_by_role("status")).to_contain_text(re.compile("has ended.*JupyterLab"))
    job = ann.get(f"jobs/{page.url.split('/')[-2]}")
    assert (job["cpus"], job["memory"], job["request"]["folder"]) == (2, 300, str(site.lab.share))
