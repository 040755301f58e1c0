"""What the chart's Jobs and hooks run."""

from condorbox.rules import layout
from condorbox.rules.messages import Problem, say
from condorbox.rules.private import new_password
from entrypoint.kube import api


def selftest(pod: str) -> int:
    """For `helm test`."""
    return api.Cluster().execute(pod, [layout.NODE, "selftest"])


def free_replicas(*objects: str) -> None:
    """For Helm 4, which will not set replicas that somebody else has set."""
    cluster = api.Cluster()
    for each in objects:
        try:
            cluster.disown_replicas(*each.split("/"))
        except api.Refused as refusal:
            if "not found" not in str(refusal):  # Helm is about to make it
                raise Problem(f"cannot edit {each}: {refusal}. Give helm --no-hooks --force-conflicts") from None


def make_password(name: str) -> None:
    """For a release that `helm template` rendered, which cannot look up an earlier password."""
    try:
        api.Cluster().create_secret(name, {"poolpasswd": new_password()})
        say(f"made the Secret {name}")
    except api.Refused as refusal:
        if "already exists" not in str(refusal):
            raise Problem(
                f"cannot make the Secret {name}: {refusal}. Make one, and name it in existingSecret"
            ) from None
        say(f"the Secret {name} is there already")
