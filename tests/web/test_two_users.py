"""A day in a real browser, for one user and then for her colleague."""

from playwright.sync_api import expect

from tests.support import browser, notebooks, web

SCRIPT = 'echo "$(id -un) aligns {}"; [ {} != second -o -e mended ] || { echo "no reference genome" >&2; exit 3; }'


def mend_a_sweep(site, page, user):
    """Return the job's address."""
    desk = site.lab.desk(user)
    desk.write("samples", "first\nsecond\nthird\n")
    job = desk.submit("--job-name", f"sweep-of-{user}", "--each", "samples", "sh", "-c", SCRIPT)
    page.get_by_role("link", name="Jobs", exact=True).click()
    page.get_by_role("link", name=f"sweep-of-{user}").click()
    address = page.url
    page.get_by_role("region", name="Failed tasks").get_by_role("link", name=f"Task {job}.1").click()
    expect(page.get_by_role("region", name="Standard output")).to_have_text(f"{user} aligns second")
    expect(page.get_by_role("region", name="Standard error")).to_have_text("no reference genome")
    desk.write("mended", "")
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("region", name="Summary")).to_contain_text("succeeded")
    desk.wait_for(job, *["succeeded"] * 3)
    return address


def run_a_cell(page, user):
    """Return the notebook's address."""
    page.get_by_role("link", name="New notebook").click()
    page.get_by_label("Folder").select_option("~")
    page.get_by_role("button", name="Start notebook").click()
    assert notebooks.run_cell(page, "import getpass; print(getpass.getuser(), 6 * 7)") == f"{user} 42"
    return page.url


def test_each_user_mends_a_job_and_runs_a_cell_and_is_refused_the_others():
    with web.site(base="jupyter") as site, browser.chromium() as chromium:
        with browser.signed_in(chromium, site, "ann") as page:
            anns_job, anns_notebook = mend_a_sweep(site, page, "ann"), run_a_cell(page, "ann")

        with browser.signed_in(chromium, site, "bob") as page:
            mend_a_sweep(site, page, "bob")
            page.goto(f"{site.url}/jobs?all_users=true")
            expect(page.get_by_role("row").filter(has_text="ann")).to_have_count(2)
            assert "sweep-of-bob" in page.content() and "sweep-of-ann" not in page.content()
            page.goto(anns_job)
            expect(page.locator("body")).to_contain_text("is ann's, and only they may see it")
            assert "aligns" not in page.content()

            run_a_cell(page, "bob")
            colleague = page.context.new_page()
            assert colleague.goto(anns_notebook).status == 403
            expect(colleague.get_by_role("heading")).to_have_text("The notebook cannot be opened")
