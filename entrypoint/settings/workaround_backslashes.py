"""A string that ends in a backslash cannot pass between daemons, and a worker that advertised one would run no job.

Fault of: HTCondor 25.14.1
Shown by: tests/images/test_runtime.py::test_htcondor_cannot_pass_on_a_string_that_ends_in_a_backslash
"""

from condorbox.rules.messages import Problem
from entrypoint.settings.declarations import Settings


def refuse(settings: Settings) -> None:
    if settings.os_image and "\\" in settings.os_image:
        raise Problem(f"OS_IMAGE={settings.os_image[:60]!r} holds a backslash. Remove it")
