"""The host's commands on each of today's engines."""

import json
import re
import shutil

import pytest

from condorbox.engine import connection
from condorbox.images import recipes
from condorbox.images.sources import VERSIONS
from tests.support import bases, engines, mini
from tests.support.images import SCRATCH, fingerprint, image
from tests.support.nodes import parallel_hosts
from tests.support.pools import Pool
from tests.support.servers import certificate
from tests.support.shell import REPO, condorbox, docker, wait_for

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module", params=[*engines.KINDS, "rootless"])
def site(request):
    """An engine that has the musl stand-in, and the init image for --runtime."""
    with Pool() as pool:
        gateway = docker("network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", pool.network)
        tls = certificate(pool.folder, "test")
        with engines.outside(gateway) as mirror, engines.outside(gateway, tls) as registry:
            engine = engines.Engine(pool, request.param, registry.address)
            engine.mirror, engine.registry = mirror, registry.address
            engine.load(bases.image("musl"), image("init", "musl"))
            engine.choices = ["--base", bases.image("musl"), "--runtime", image("init", "musl")]
            yield engine


def test_a_first_build_takes_debian_from_the_registry_and_its_packages_from_the_snapshot(site):
    """As on a Mac, which has no apt. The runtime is the one that the host's engine made, byte for byte."""
    apt = f"""
        FROM {bases.image("debian")}
        RUN cd /etc/apt && rm -f sources.list sources.list.d/* \\
         && echo 'deb http://{site.mirror.address}/debian {VERSIONS["suite"]} main' >sources.list \\
         && echo 'Acquire::Snapshots::URI::Origin::Debian "https://{site.mirror.address}/snapshots/@SNAPSHOTID@/";' \\
            >apt.conf.d/snapshots
        """
    stand_in = f"{SCRATCH}{site.pool.id}/debian:1"
    docker("build", "-q", "--network=none", "-t", stand_in, "-", input=apt)
    site.load(stand_in)
    site.publish(stand_in, f"library/{recipes.DEBIAN}")

    assert f"Pulling {recipes.DEBIAN}" in site.condorbox("build", "--tag=first").stderr
    packages = [path for path in site.mirror.asked if path.endswith(".deb")]
    assert len(packages) > 50 and all(path.startswith(f"/snapshots/{VERSIONS['snapshot']}/") for path in packages)
    assert fingerprint("localhost/condorbox/init:first", site.docker) == fingerprint(image("init", "musl"))

    shown = site.condorbox("demo").stdout
    assert "hello from a batch job" in shown and "parallel job on worker-2" in shown
    assert "condorbox-demo" not in site.docker("ps", "-a") + site.docker("volume", "ls") + site.docker("network", "ls")


def test_the_images_keep_the_bases_variables_and_are_built_once(site):
    own = f"FROM {bases.image('musl')}\nENV PATH=/opt/tools:/usr/bin NVIDIA_DRIVER_CAPABILITIES=video"
    base = f"{SCRATCH}{site.pool.id}/tools:1"
    docker("build", "-q", "-t", base, "-", input=own)
    site.load(base)
    found = []
    for tag in ("one", "two"):
        site.condorbox("build", "--base", base, *site.choices[2:], "--role=worker-gpu", "--tag", tag)
        found += json.loads(site.docker("image", "inspect", f"localhost/condorbox/worker-gpu:{tag}"))
    assert found[0]["Id"] == found[1]["Id"]
    config = found[0]["Config"]
    check = "{{.HealthCheck.Test}}" if site.is_podman else "{{.Config.Healthcheck.Test}}"
    assert site.own("image", "inspect", f"--format={check}", found[0]["Id"]).endswith(" ready]")
    assert {"PATH=/opt/tools:/usr/bin:/opt/htcondor/bin", "NVIDIA_DRIVER_CAPABILITIES=video"} <= set(config["Env"])
    assert config["StopSignal"] == "SIGTERM"


def test_up_with_all_its_options(site):
    def ours(command, *arguments, **options):
        return site.condorbox(command, "--name=lab", *arguments, **options).stdout.strip()

    share, data = site.pool.owned_folder("share", 1500, 0o700), site.pool.owned_folder("data", 1500)
    config = site.pool.file("lab.conf", 'Room = "B12"\nSTARTD_ATTRS = $(STARTD_ATTRS), Room\n')
    options = [f"--share={share}", f"--share={data}:/data:ro", "--user=alice:1500", "--user=bob:1501"]
    options += ["--env=COLOUR=red", f"--config={config}", "--metrics=9200", "--internal", "--workers=2"]
    # Without root, limits take cgroup v2.
    limits = [] if site.kind == "rootless" else ["--cpus=1", "--memory=1G"]
    said = ours("up", *site.choices, *options, *limits)
    assert "Pool lab is ready" in said

    (share / "job.sh").write_text("#!/bin/sh\necho $COLOUR $NVIDIA_VISIBLE_DEVICES >made; ! touch /data/no\n")
    (share / "job.sh").chmod(0o755)
    submit = (
        "echo queue | condor_submit executable=job.sh log=log 'requirements=Room==\"B12\"' && condor_wait -wait 90 log"
    )
    ours("shell", "sh", "-c", submit, cwd=share)
    assert (share / "made").read_text().split()[0] == "red" and (share / "made").stat().st_uid == 1500
    assert not (data / "no").exists() and ours("shell", "--user=bob", "id", "-u") == "1501"
    if site.is_podman:  # on a machine that has its command, and not Docker's
        there = f"{shutil.which('docker')} -H $HOST exec -i -e CONTAINER_HOST {site.machine.container}"
        remote = f'#!/bin/sh\nexec {there} podman "$@"\n'
        variables = {"PATH": str(site.pool.file("bin/podman", remote, 0o755).parent), "DOCKER_HOST": ""}
        variables |= {"CONTAINER_HOST": site.host, "HOST": connection.address()["base_url"]}
        assert ours("shell", "id", "-un", env=variables) == "alice"
    wait_for("the metrics", lambda: "htcondor_cpus" in site.wget("http://127.0.0.1:9200/metrics"))
    assert "starting worker" in ours("logs", "worker-1") and "Problem" not in ours("doctor")
    slots = json.loads(ours("status", "--json"))["slots"]
    assert len(slots) == 2 and (not limits or {(s["cpus"]["total"], s["memory"]["total"]) for s in slots} == {(1, 960)})

    before = site.docker("ps", "-q", "--filter=name=lab-submit")
    ours("up", "--workers=1")
    assert site.docker("ps", "-q", "--filter=name=lab-submit") == before
    ours("down")
    ours("up", "--no-internal")
    assert ours("shell", "condor_history", "-af", "ExitCode") == "0"
    wait_for("the metrics", lambda: "htcondor_cpus" in site.wget("http://127.0.0.1:9200/metrics"))
    ours("down", "--delete")
    assert "lab" not in site.docker("ps", "-a") + site.docker("volume", "ls") + site.docker("network", "ls")


def test_gpus_come_as_cdi_devices(site):
    def up(*options, **how):
        return site.condorbox("up", "--name=gpu", *site.choices, "--internal", "--workers=1", *options, **how)

    def offered():
        return json.loads(site.condorbox("status", "--name=gpu", "--json").stdout)["slots"][0]["gpus"]["total"]

    refused = up("--gpus", check=False)
    assert refused.returncode == 1 and re.match("condorbox: .*gpu", refused.stderr.splitlines()[-1])
    site.add_gpus()
    up("--gpus")
    assert offered() == 2
    up("--no-gpus")
    assert offered() == 0
    assert site.docker("exec", "gpu-worker-1", "sh", "-c", "echo $NVIDIA_VISIBLE_DEVICES") == "void"
    site.condorbox("down", "--name=gpu", "--delete")


def test_the_compose_example(site):
    folder = site.pool.folder / "compose"
    site.pool.file("compose/compose.yaml", (REPO / "examples/compose/compose.yaml").read_text())
    condorbox("secret", folder / "poolpasswd")
    compose = ["docker", "--host", site.host, "compose", "--project-directory", folder]
    if site.kind == "rootless":
        site.machine.run("chown", "alice", folder / "poolpasswd", check=True)
    site.condorbox("build", *site.choices, "--role=head", "--role=submit", "--role=worker-gpu", "--tag=local")
    site.machine.run(*compose, "up", "-d", check=True)
    submit = engines.Inner(site, "compose-submit-1").wait_until_ready()
    assert submit.example("hello", "hello.sub").output("hello.out") == "hello world"
    assert len(set(parallel_hosts(submit, cpus=1))) == 2
    site.machine.run(*compose, "down", "--volumes", check=True)


def test_the_mini_image_on_a_base_with_links_of_its_own(site, tmp_path):
    links = "RUN mkdir -p /var/home && ln -s var/home /home && mv /etc/passwd /var && ln -s ../var/passwd /etc"
    base = mini.derive(bases.image("musl"), f"{SCRATCH}{site.pool.id}/links:1", links, tmp_path)
    site.load(base)
    site.condorbox("build", "--base", base, *site.choices[2:], "--role=mini", "--tag=local")
    context = site.pool.owned_folder("project", 0)
    mini.project("localhost/condorbox/mini:local", "localhost/project", context, docker=site.own)
    node = site.start("localhost/project").wait_until_ready()
    assert mini.as_submituser(node) == mini.RESULT
    facts = "readlink /home; stat -c %U /var/home /home/submituser; id -u nobody; ls /var/log/condor/SchedLog"
    assert node.sh(facts).split() == ["var/home", "root", "submituser", "99", "/var/log/condor/SchedLog"]
    site.docker("rm", "-fv", node.container)


@pytest.mark.parametrize(
    ("name", "reason", "status"),
    [("private", "ask the lab for access", "403 Forbidden"), ("limited", "100 pulls an hour", "429 Too Many Requests")],
    ids=["denied", "limited"],
)
def test_a_registrys_reason_is_shown(site, name, reason, status):
    reason = status if site.kind == "containerd" else reason  # it asks with HEAD, so it hears no more
    done = site.condorbox("build", "--base", f"{site.registry}/{name}:1", check=False)
    assert done.returncode == 1 and re.match(f"condorbox: cannot pull .*{reason}", done.stderr.splitlines()[-1])


def test_a_push_gives_the_digest_to_pull(site):
    repository = f"{engines.REGISTRY}/lab"
    said = site.condorbox("build", *site.choices, "--role=init", "--repository", repository, "--tag=1", "--push").stdout
    assert site.docker("pull", "-q", f"{repository}/init@{re.search('sha256:[0-9a-f]{64}', said)[0]}")


def test_a_password_where_the_engine_keeps_secrets(site):
    """The Podman here covers /run/secrets, as on Red Hat's systems."""
    site.condorbox("build", *site.choices, "--role=worker-gpu", "--tag=local")
    check = (
        "--rm",
        "--network=none",
        "--env=CONDOR_HOST=head",
        "localhost/condorbox/worker-gpu:local",
        "check",
        "worker",
    )
    password = f"--volume={site.pool.password_file}:/run/secrets/poolpasswd:ro"
    if site.is_podman:
        site.own("secret", "create", "poolpasswd", site.pool.password_file)
        with pytest.raises(AssertionError, match="could read /run/secrets/poolpasswd"):
            site.own("run", "--secret=poolpasswd", *check)
        password = "--secret=poolpasswd,mode=0400"
    site.own("run", password, *check)
    with pytest.raises(AssertionError, match="there is no pool password"):
        site.own("run", *check)
