"""What a chart renders, with no cluster."""

import yaml

from tests.support.shell import REPO, conda, run


def template(values, release="pool", chart=REPO / "charts/condorbox", **options):
    given = yaml.safe_dump({"image": {"repository": "example.org/pool", "tag": "v1"}} | values)
    helm = conda("helm", "kubernetes-helm") / "bin/helm"
    return run(helm, "template", release, chart, "-f", "-", input=given, **options)


def rendered(values, release="pool", **where):
    found = filter(None, yaml.safe_load_all(template(values, release, **where).stdout))
    return {(resource["kind"], resource["metadata"]["name"]): resource for resource in found}
