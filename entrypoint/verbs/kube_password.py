"""Make the chart's password in the cluster, for a release that `helm template` rendered."""

import secrets

from entrypoint.kube import api
from entrypoint.system.messages import Problem, say


def run(name: str) -> None:
    try:
        api.Cluster().create_secret(name, {"poolpasswd": secrets.token_urlsafe(32)})
        say(f"made the Secret {name}")
    except api.Refused as refusal:
        if "already exists" not in str(refusal):
            raise Problem(
                f"cannot make the Secret {name}: {refusal}. Make one, and name it in existingSecret"
            ) from None
        say(f"the Secret {name} is there already")
