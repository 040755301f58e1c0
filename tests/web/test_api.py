"""The API, as a program uses it."""

import base64
import json
import time

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis.strategies import sampled_from
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support import web
from tests.support.shell import wait_for

pytestmark = pytest.mark.web


@pytest.fixture(scope="module")
def site():
    with web.site() as running:
        yield running


@pytest.fixture(scope="module")
def ann(site):
    return site.api("ann")


def ids(things):
    return [each["id"] for each in things]


def test_a_sweep_is_the_same_job_for_the_api_and_the_commands(site, ann):
    desk = site.lab.desk("ann")
    script = "echo {} $WORD; [ -e mended -o $(({} % 5)) != 3 ]"
    items = list(map(str, range(12)))
    job = ann.run("sh", "-c", script, items=items, folder=str(desk.folder), env={"WORD": "hi"}, memory=200)
    first = ann.get(f"jobs/{job}", limit=5)
    assert ids(first["task_list"]) == [f"{job}.{n}" for n in (3, 8, 0, 1, 2)]
    assert first["request"] == {"folder": str(desk.folder), "words": ["--memory=200M", "sh", "-c", script]}
    assert [(use["task"], use["memory"]) for use in first["use"]] == [(n, 200) for n in range(12)]
    rest = ann.get(f"jobs/{job}", skip=first["next"])
    assert rest["next"] is None
    assert sorted(first["task_list"] + rest["task_list"], key=lambda task: int(task["item"])) == desk.tasks(job)
    assert ann("GET", f"jobs/{job}/output").text == "".join(f"{n} hi\n" for n in items)
    assert job in ids(ann.get("jobs", state="troubled")["jobs"])

    desk.write("mended", "")
    assert ann("POST", f"jobs/{job}/retry").json()["id"] == job
    assert ann.events(job)[-2]["job"] == desk.jobs()[job]
    assert desk.jobs()[job]["tasks"]["succeeded"] == 12
    assert job not in ids(ann.get("jobs", state="troubled")["jobs"])


def test_a_wrong_address_is_an_error_for_a_program_and_the_first_page_for_a_browser(site, ann):
    assert "openapi.json" in ann("GET", "job", status=404).json()["error"]
    assert ann("GET", "/job", headers={"Accept": "text/html"}).url == f"{site.url}/"


def test_a_list_is_paged_and_filtered(ann):
    made = [ann.submit("true", name=f"Paged {n}") for n in range(5)]
    first = ann.get("jobs", name="paged", limit=3)
    second = ann.get("jobs", name="paged", limit=3, before=first["next"])
    assert ids(first["jobs"] + second["jobs"]) == made[::-1] and second["next"] is None
    assert "is not a time" in ann("GET", "jobs?since=yesterday", status=400).text
    assert "unknown field `user`" in ann("GET", "jobs?user=bob", status=400).text


def test_a_large_sweep_that_was_cancelled_lists_the_tasks_that_were_never_made(ann):
    job = ann.submit("sleep", "600", items=[f"item-{n}" for n in range(2000)])
    ann.wait_for(job, "running")
    waiting = ann.get(f"jobs/{job}", skip=1990)
    assert "waits its turn" in waiting["why_it_waits"] and waiting["task_list"][-1]["item"] == "item-1999"
    (mine,) = (each for each in ann.get("pool")["users"] if each["user"] == "ann")
    assert mine["running"] + mine["waiting"] == 2000
    ann("POST", f"jobs/{job}/cancel")
    ann.events(job)
    last = ann.get(f"jobs/{job}", skip=1998)["task_list"]
    assert [(task["item"], task["state"]) for task in last] == [("item-1998", "cancelled"), ("item-1999", "cancelled")]


def test_a_repeat_with_the_same_key_queues_no_second_job(site, ann):
    key, before = "0123456789abcdef", len(ann.get("jobs", limit=1000)["jobs"])
    job = ann.submit("true", key=key)
    assert ann.submit("true", key=key) == job
    ann.events(job)
    assert ann.submit("true", key=key) == job
    assert len(ann.get("jobs", limit=1000)["jobs"]) == before + 1
    site.local("shell", "--user", "ann", "sh", "-c", f"mkdir ~/.condorbox/jobs/{key}0")  # as a crash would leave it
    assert ann.submit("true", key=f"{key}0") != job
    assert site.api("bob").submit("true", key=key) != job


def test_stdin_and_output_pass_as_bytes(ann):
    job, data = ann.submit("cat", has_stdin=True), bytes(range(256)) * 4000
    ann("PUT", f"jobs/{job}/stdin", data=data)
    assert b"".join(base64.b64decode(event.get("output", "")) for event in ann.events(job, output="true")) == data
    assert ann("GET", f"jobs/{job}/output").content == data


def test_the_pool_shows_what_is_in_use_and_by_whom(site, ann):
    wait_for("an empty pool", lambda: not ann.get("pool")["cpus"]["used"])
    job = ann.submit("sleep", "600", cpus=3, memory=256)
    bob = site.api("bob")
    seen = wait_for("the job to show", lambda: (pool := bob.get("pool"))["cpus"]["used"] and pool)
    assert (seen["cpus"], seen["memory"]["used"]) == ({"used": 3, "total": 4}, 256)
    assert [(each["name"], each["state"], each["users"]) for each in seen["workers"]] == [
        ("worker-1", "busy", {"ann": 3})
    ]
    ann("POST", f"jobs/{job}/cancel")


def test_usage_over_time_adds_up_to_what_the_command_prints(site, ann):
    bob, desk = site.api("bob"), site.lab.desk("bob")
    bob.run("sleep", "4", cpus=2)
    edge = time.time() - 2  # within that job
    since = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(edge - 3600))
    (used,) = (each for each in bob.get("usage", since=since, step=3600)["users"] if each["user"] == "bob")
    (printed,) = (each for each in json.loads(desk("usage", "--json").stdout) if each["user"] == "bob")
    assert {name: used[name] for name in printed} == pytest.approx(printed, abs=2e-6)
    requested = [step["cpu_requested"] for step in used["steps"]]
    assert len(requested) == 2 and sum(requested) == pytest.approx(used["cpu_requested"], abs=2e-6)
    assert used["cpu_requested"] > 7.9 / 3600


def test_the_service_comes_back_after_either_of_its_processes_is_killed(site, ann):
    def service():
        return site.local.submit.sh("pgrep -f 'entrypoint[.]web.service' || true")

    for part in ("service", "keeper"):
        before = service()
        site.local.submit.sh(f"pkill -9 -f 'entrypoint[.]web.{part}'")
        wait_for("a new service", lambda old=before: service() not in ("", old) and web.answers(ann))


def test_no_request_that_the_description_suggests_breaks_the_api_or_shows_anothers_job(site, ann):
    """Those that start jobs go last, since to follow a job takes as long as it runs."""
    private, bob = "ann-private-91c2", site.api("bob")
    anns = ann.run("sh", "-c", f"echo {private}; exit 1", name=private)
    bobs = bob.run("sh", "-c", "exit {}", items=["0", "1"])
    schema = schemathesis.openapi.from_dict(bob.get("openapi.json"))
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: each.method == "post")
    assert len(operations) >= 14
    statuses = set()
    for operation in operations:
        modes = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=40, suppress_health_check=list(HealthCheck))
        @given(case=next(modes) | next(modes), job=sampled_from([None, anns, bobs, f"{bobs}.1"]))
        def ask(case, job):
            if job and "id" in (case.path_parameters or {}):
                case.path_parameters["id"] = job
            response = case.call(base_url=site.url, headers={"Authorization": f"Bearer {bob.token}"}, timeout=60)
            checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
            case.validate_response(response, checks=checks)
            assert private.encode() not in response.content
            statuses.add(response.status_code)

        ask()
    assert {200, 400, 403, 404} <= statuses
    assert ann.get(f"jobs/{anns}")["task_list"][0]["starts"] == 1
