"""Notebooks, through the API and in a browser. They need the stand-in base `jupyter`."""

import re

from playwright.sync_api import expect

from tests.support.shell import wait_for


def state(api, job, *wanted):
    """Wait until the notebook is in one of these states."""
    return wait_for(f"notebook {job}", lambda: (now := api.get(f"notebooks/{job}"))["state"] in wanted and now)


def start(api, **fields):
    """Return the job's id once it is ready."""
    job = api("POST", "notebooks", json=fields).json()["id"]
    assert (found := state(api, job, "ready", "ended"))["state"] == "ready", api(
        "GET", f"jobs/{job}/output?stream=error"
    ).text
    return job


def link(api, job):
    """It lets a browser into the notebook, once."""
    made, (host, _, port) = api("POST", f"notebooks/{job}/link").json(), api.url.rpartition(":")
    return (made["origin"] or f"{host}:{int(port) + 1}") + made["path"]


def run_cell(page, code):
    """Return what the code prints. The page is at JupyterLab or on its way there, and gets a notebook if it has none."""
    launcher = page.locator(".jp-LauncherCard[data-category=Notebook]:visible")
    cells = page.locator(".jp-Notebook:visible .jp-CodeCell")
    expect(launcher.or_(cells).first).to_be_visible()
    if not cells.count():
        launcher.first.click()
    cell = start_cell(page, code)
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[[0-9]+\]"))
    return "".join(cell.locator(".jp-OutputArea-output").all_text_contents()).strip()


def start_cell(page, code):
    """In the notebook that is open. Return the cell."""
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]:visible")).to_be_visible()
    cells = page.locator(".jp-Notebook:visible .jp-CodeCell")
    cell = cells.nth(cells.count() - 1)
    cell.locator(".cm-content").fill(code)
    cell.locator(".cm-content").press("Shift+Enter")
    return cell
