"""The chart's alert rules, under Prometheus's own tool."""

import pytest
import yaml

from tests.support.charts import rendered
from tests.support.shell import debian_program, run

pytestmark = pytest.mark.kubernetes

OURS = 'namespace="default", service="pool-metrics"'
HEALTHY = {
    "up{%s}": "1x90",
    'htcondor_jobs{%s, submit="submit", state="idle"}': "5x90",
    'htcondor_jobs{%s, submit="submit", state="running"}': "1x90",
    'htcondor_jobs{%s, submit="submit", state="held"}': "0x90",
    'condorbox_autoscaler_stalled{%s, group="gpu"}': "0x90",
    "condorbox_autoscaler_last_round_timestamp_seconds{%s}": "0+60x90",
}
UP, IDLE, RUNNING, HELD, STALLED, LAST_ROUND = HEALTHY
FAULTS = {
    "CondorboxHeadDown": {UP: "0x90"},
    "CondorboxQueueMissing": dict.fromkeys((IDLE, RUNNING, HELD), "_"),
    "CondorboxNothingRuns": {RUNNING: "0x90"},
    "CondorboxJobsHeld": {HELD: "1x90"},
    "CondorboxGroupCannotGrow": {STALLED: "1x90"},
    "CondorboxAutoscalerStuck": {LAST_ROUND: "0x90"},
}


def case(changes, firing):
    series = [{"series": name % OURS, "values": values} for name, values in (HEALTHY | changes).items()]
    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
    query = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "80m", "exp_samples": expected}
    return {"interval": "1m", "input_series": series, "promql_expr_test": [query]}


def test_each_fault_raises_its_alert_and_no_other(tmp_path):
    on = {"enabled": True}
    values = {"metrics": on | {"alerts": on, "serviceMonitor": on}, "workers": {"default": {"autoscaling": on}}}
    resources, promtool = rendered(values), debian_program("prometheus", "promtool")
    rules = resources["PrometheusRule", "pool-alerts"]["spec"]
    assert [rule["alert"] for rule in rules["groups"][0]["rules"]] == list(FAULTS)
    cases = [case({}, []), *(case(changes, [name]) for name, changes in FAULTS.items())]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": cases}))
    run(promtool, "check", "rules", "--lint-fatal", tmp_path / "rules.yaml")
    run(promtool, "test", "rules", tmp_path / "test.yaml")

    monitor, service = resources["ServiceMonitor", "pool-metrics"]["spec"], resources["Service", "pool-metrics"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert [each["port"] for each in monitor["endpoints"]] == [each["name"] for each in service["spec"]["ports"]]
