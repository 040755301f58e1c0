"""`condorbox build` on awkward bases, and when things go wrong."""

import json
import re
import secrets
import signal
import subprocess
import sys

import pytest

from tests.support import bases, release
from tests.support.images import image, tags
from tests.support.shell import REPO, condorbox, docker, run


def derived(repository, instructions):
    docker("build", "-q", "-t", f"{repository}/base:1", "-", input=f"FROM {bases.image('musl')}\n{instructions}")
    return f"{repository}/base:1"


def test_a_base_with_ideas_of_its_own(pool, repository):
    own = """
        USER 99
        ENTRYPOINT ["/bin/false"]
        CMD ["serve"]
        HEALTHCHECK CMD false
        STOPSIGNAL SIGKILL
        ENV PATH=/opt/tools:/usr/bin QUOTE="a \\$b"
        LABEL org.opencontainers.image.vendor=them
        """
    base = derived(repository, own)
    done = run(sys.executable, REPO / "build.py", "--base", base, "--repository", repository, "--tag", "t")
    assert len(re.findall(rf"^(\S+) +{repository}/\1:t +\d+ MB$", done.stdout, re.MULTILINE)) == 5
    assert done.stdout.strip().endswith(f"condorbox up --base {base}") and "\033" not in done.stderr

    built = json.loads(docker("inspect", *(f"{repository}/{role}:t" for role in ("head", "submit", "worker-gpu"))))
    assert built[0]["RootFS"] == built[1]["RootFS"] == built[2]["RootFS"]
    assert built[0]["Config"]["Healthcheck"]["Test"][-1] == "ready"
    assert built[0]["Config"]["Labels"]["org.opencontainers.image.vendor"] == "condorbox"
    node = pool.start("mini", image=f"{repository}/worker-gpu:t").wait_until_ready()
    assert node.script('echo "$PATH $QUOTE"').output() == "/opt/tools:/usr/bin:/opt/htcondor/bin a $b"
    assert node.stop() == 0
    assert (
        run(
            "docker", "run", "--rm", "--network=none", f"{repository}/head:t", "sh", "-c", "exit 7", check=False
        ).returncode
        == 7
    )


def test_the_runtime_can_be_pinned(repository):
    init = image("init", "musl")
    condorbox("build", "--runtime", init, "--base", bases.image("el9"), "--role", "HEAD", "--repository", repository)
    (built,) = tags(repository)
    digest = ("/opt/htcondor/libexec/busybox", "cat", "/opt/htcondor/share/digest")
    assert len({docker("run", "--rm", "--network=none", name, *digest) for name in (init, built)}) == 1


@pytest.mark.packaging
def test_the_last_releases_runtime_builds_all_five_images_and_one_without_a_mini_image_is_refused(repository):
    build = ("build", "--base", bases.image("musl"), "--repository", repository, "--runtime")
    refusal = condorbox(*build, release.image("init", release.FIRST), check=False).stderr
    assert "is from an older condorbox" in refusal and tags(repository) == []
    condorbox(*build, release.image("init"))
    assert len(tags(repository)) == 5


@pytest.mark.parametrize(
    ("instructions", "arguments", "cause"),
    [
        ("", ["--base", "127.0.0.1:1/absent:1"], "cannot pull 127.0.0.1:1/absent:1"),
        ("", ["--platform", f"linux/{bases.OTHER_ARCHITECTURE}"], "is not an image for linux/"),
        ("ONBUILD RUN false", [], "has ONBUILD steps"),
        (
            "LABEL org.condorbox.htcondor=25.14.1",
            ["--runtime", "{base}", "--role=head", "--role=init"],
            "a build step failed",
        ),
    ],
    ids=["absent", "platform", "onbuild", "step"],
)
def test_a_failure_leaves_no_image(repository, instructions, arguments, cause):
    base = derived(repository, instructions)
    done = condorbox(
        "build",
        "--base",
        base,
        "--repository",
        repository,
        *(word.format(base=base) for word in arguments),
        check=False,
    )
    assert done.returncode == 1 and re.match(f"condorbox: .*{cause}", done.stderr.splitlines()[-1])
    assert "Traceback" not in done.stderr and tags(repository) == [base]


def test_ctrl_c_leaves_no_image(repository):
    base = derived(repository, "LABEL fresh=" + secrets.token_hex(4))
    command = [
        "env",
        "--default-signal=INT",
        sys.executable,
        REPO / "build.py",
        "--base",
        base,
        "--repository",
        repository,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Building") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().splitlines()[-1] == "condorbox: interrupted"
    assert process.returncode == 130 and tags(repository) == [base]
