"""The chart on two nodes whose pods and Services have only IPv6."""

import json

import pytest

from tests.kube import test_chart, test_two_nodes, test_web
from tests.support.desks import Inside
from tests.support.kube import Cluster, Pod, scaling
from tests.support.nodes import NODE
from tests.support.shell import wait_for

pytestmark = pytest.mark.nodes


@pytest.fixture(scope="module")
def cluster():
    with Cluster(nodes=2, family="ipv6") as new:
        yield new.wait_until_ready()


def test_jobs_autoscaling_the_web_and_the_metrics(namespace):
    values = {"web": {"enabled": True}, "metrics": {"enabled": True}, "workers": {"default": scaling()}}
    namespace.install("pool", values)
    submit = Pod(namespace, "pool-submit-0")
    assert [":" in each["ip"] for each in submit.inspect()["status"]["podIPs"]] == [True]
    assert submit.submit("executable = /bin/cat\ninput = data", {"data": "carried"}).output() == "carried"
    assert Inside(submit)("run", "hostname").stdout.startswith("pool-worker-default-")
    assert submit.doctor() == "No problems found."

    url = f"https://[{namespace.get('service', 'pool-web')['spec']['clusterIP']}]:8443/api/v1/me"
    status, text = test_web.call(namespace.cluster, url, test_web.bearer(submit.sh(f"{NODE} token user1")))
    assert (status, status and json.loads(text)["user"]) == (200, "user1"), text
    for port, metric in ((9118, "htcondor_jobs"), (9119, "condorbox_autoscaler_pods")):
        scrape = f"wget -qO- http://pool-metrics:{port}/metrics"
        wait_for(metric, lambda: metric in submit.sh(scrape, check=False), 60)  # noqa: B023


test_clients = test_chart.test_a_users_own_pod_submits_through_the_service_or_a_forwarded_port
test_ranks = test_two_nodes.test_ranks_on_both_nodes_work_together
