"""Notebooks over TLS, on a pool whose workers lack the homes, as the chart's do by default."""

import json

import pytest

from tests.support import browser, notebooks, web
from tests.support.desks import ANN, BOB
from tests.support.nodes import NODE
from tests.support.pools import Pool

pytestmark = [pytest.mark.web, pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")]


@pytest.fixture(scope="module")
def site():
    """Only ann may write in the shared folder."""
    with Pool("jupyter", env={"SHARED_DIRS": "/work"}) as pool:
        pool.work = pool.owned_folder("work", ANN)
        share, serving = [f"--volume={pool.work}:/work"], {"WEB_PORT": "8443", "WEB_TLS": "yes"}
        pool.start("submit", env=serving | {"SUBMIT_USER": f"ann:{ANN},bob:{BOB}"}, options=share)
        pool.start("worker", options=share)
        pool.start("head")
        yield pool.wait()


def api(site, user):
    return web.Api(f"https://{site['submit'].address}:8443", site["submit"].run(NODE, "token", user).stdout.strip())


def test_it_runs_in_a_shared_folder_where_a_save_lasts(site):
    ann = api(site, "ann")
    queued = ann("POST", "notebooks").json()
    assert queued["notes"] == ["the notebook's worker does not have your home, so it starts in /work"]
    notebooks.state(ann, job := queued["id"], "ready")
    with browser.chromium() as chromium, browser.new_page(chromium, ignore_https_errors=True) as page:
        page.goto(notebooks.link(ann, job))
        code = "import os; print(os.getcwd(), os.access(os.path.expanduser('~'), os.W_OK))"
        assert notebooks.run_cell(page, code) == "/work False"
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
    guest = notebooks.Guest(notebooks.link(ann, job))
    saved = {"cells": [], "metadata": {"kept": True}, "nbformat": 4, "nbformat_minor": 5}
    guest("PUT", "api/contents/kept.ipynb", 201, json={"type": "notebook", "content": saved})
    guest("PUT", "lab/api/settings/@jupyterlab/apputils-extension:themes", 204, json={"raw": "{}"})
    guest("DELETE", "api/contents/Untitled.ipynb", 204)
    guest("POST", "api/shutdown", None)
    assert notebooks.state(ann, job, "ended")["message"] == "the notebook was shut down"
    assert "kept" in (site.work / "kept.ipynb").read_text()


def test_it_is_refused_where_it_would_run_in_a_sandbox(site):
    ann, bob = api(site, "ann"), api(site, "bob")
    for who, fields in ((ann, {"folder": "~"}), (bob, {})):
        error = who("POST", "notebooks", status=400, json=fields).json()["error"]
        assert error.endswith("so what you saved could be lost. Name a folder in /work")
    assert bob.get("jobs")["jobs"] == []
    queued = bob("POST", "notebooks", json={"folder": "/work"}).json()
    assert queued["notes"] == ["you may not write in /work, so the notebook cannot save there"]
    bob("POST", f"jobs/{queued['id']}/cancel")


def test_a_pool_without_pages_queues_no_notebook(local):
    local.first_up()
    assert "condorbox up --web" in local("notebook", check=False).stderr
    assert json.loads(local("jobs", "--json").stdout) == []
