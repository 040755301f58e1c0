"""Set-ups made for the official images and for prp-htcondor-pool, and pools that are not ours."""

import pytest

from tests.support import bases
from tests.support.nodes import IDLE, parallel_hosts
from tests.support.shell import docker, wait_for

STORE = "mkdir -p /root/secrets && condor_store_cred -p a-password-of-some-length -f /root/secrets/pool_password"


def stored_password(pool):
    pool.once("sh", "-c", f"{STORE} && cp /root/secrets/pool_password /out/", options=[f"--volume={pool.folder}:/out"])
    return pool.folder / "pool_password"


def test_official_layout_with_a_pool_password(pool):
    start = {"secret": "", "command": ["bash", "-c", f"{STORE} && exec bash -x /start.sh"]}
    pool.env = {"USE_POOL_PASSWORD": "Yes", "CONDOR_HOST": "wrong", "CONDOR_SERVICE_HOST": "head"}
    pool.start("head", **start)
    only_in_config = pool.mount("/etc/condor/condor_config.local", "CONDOR_HOST = head\n")
    submit = pool.start(
        "submit", **start, options=[only_in_config], env={"CONDOR_HOST": None, "CONDOR_SERVICE_HOST": None}
    )
    extras = [
        pool.mount("/root/config/10-site.conf", 'Site = "here"\nSTARTD_ATTRS = $(STARTD_ATTRS) Site\n'),
        pool.mount("/root/config/pre-exec.sh", "touch /tmp/hooked\n"),
    ]
    key = f"--volume={stored_password(pool)}:/etc/condor/passwords-orig.d/POOL:ro"
    pool.start(
        "worker",
        "worker1",
        secret=key,
        options=extras,
        env={"MEMORY": "1024", "RESERVED_DISK": "100"},
        command=["/start.sh"],
    )
    pool.start("worker", "worker2", **start)
    pool.wait()
    assert (
        submit.run("su", "-", "submituser", "-c", "condor_status slot1@worker1 -af Site Memory Cpus", check=True).stdout
        == "here 1024 2\n"
    )
    assert pool["worker1"].sh("ls /tmp/hooked; condor_config_val RESERVED_DISK").split() == ["/tmp/hooked", "100"]
    assert parallel_hosts(submit) == ["worker1", "worker2"]
    assert submit.script("true").history("Owner") == ["submituser"]
    assert pool.denials() == []


@pytest.mark.bases
def test_official_layout_with_tokens(pool):
    head = pool.start(
        "head", secret=f"--volume={stored_password(pool)}:/root/secrets/pool_password:ro"
    ).wait_until_ready()

    def token(name, level):
        return head.sh(
            f"condor_token_create -authz {level} -authz ADVERTISE_MASTER -authz READ -identity {name}@example.net"
        )

    pool.start("submit", secret=pool.mount("/etc/condor/tokens-orig.d/mine", token("dockersubmit", "ADVERTISE_SCHEDD")))
    pool.start("worker", secret=pool.mount("/root/secrets/token", token("dockerworker", "ADVERTISE_STARTD") + "\r\n"))
    assert pool.wait()["submit"].script("echo by token").output() == "by token"
    assert "slot1@worker" in pool["submit"].as_user("condor_status")


def test_prp_worker_settings(pool):
    runtime = pool.volume("runtime", "/docker-init")
    pool.once(options=[runtime], role="init")
    hook = "echo 'Site = 1' >/var/lib/htcondor/config/20_site.config\nexport _CONDOR_STARTD_ATTRS='Site OS_Image'\n"
    settings = {"OS_IMAGE": "their/image", "OWNER_ONLY": "alice", "CCB_ADDRESS": "head", "NODE_DOMAIN": "cluster.local"}
    settings |= {"HTCONDOR_USER": "htc", "SLOT_USER": "runner", "NUM_CPUS": "3", "MEMORY": "2048", "CONDOR_HOST": None}
    secret = f"--volume={stored_password(pool)}:/var/lib/htcondor/pool_password:ro"
    pool.password_file.write_text("a-password-of-some-length\n")
    submit = pool.up(0, env={"SUBMIT_USER": "alice,bob"})["submit"]

    def worker(name, **more):
        options = [runtime, pool.mount("/docker-init/htcondor/condor_init_config.sh", hook)]
        command = ["/docker-init/htcondor/start_condor_wn.sh", "head"]
        return pool.start(
            "worker",
            name,
            image=bases.image("centos7"),
            command=command,
            secret=secret,
            options=options,
            env=settings | more,
        )

    node = worker("wn").wait_until_ready()
    assert (
        submit.sh("condor_status -af Machine SlotType Cpus Memory OS_Image Site")
        == "wn.cluster.local Static 3 2048 their/image 1"
    )
    submit.sh("cd ~bob; condor_submit executable=/bin/true -queue 1", user="bob")
    assert submit.script("id -un").output() == "runner"
    assert submit.sh("condor_q bob -af JobStatus") == IDLE
    assert node.sh("stat -c %U /var/lib/htcondor/log") == "htc"
    assert node.run("sh", "-c", ". /opt/htcondor/condor.sh; condor_status", check=True).stdout
    assert worker("idler", HTCONDOR_AUTO_SHUTDOWN="3", _CONDOR_UPDATE_INTERVAL="2").exit_code() == 0


@pytest.mark.bases
def test_prp_personal_pool_as_another_uid(pool):
    volumes = [
        pool.volume("runtime", "/docker-init"),
        pool.volume("bins", "/opt/htcondor") + ":nocopy",
        pool.volume("state"),
    ]
    pool.once(options=[volumes[0], "--env=INIT_USER=1000:100"], role="init")
    pool.once("-c", "chown -R 1000:100 /opt/htcondor", options=[*volumes, "--entrypoint=/bin/bash"], role="init")
    command = ["/docker-init/htcondor/start_personal_condor.sh"]
    node = pool.start(
        "mini", image=bases.image("el9"), command=command, secret="", options=[*volumes, "--user=1000:100"]
    )
    assert node.wait_until_ready().script("id -u").output() == "1000"
    assert node.sh("stat -c %u:%g /docker-init/htcondor/nss") == "1000:100"


@pytest.mark.outages
def test_a_worker_that_shares_no_network_with_submit(pool):
    outside = pool.add_network("outside")
    pool.env["CCB_ADDRESS"] = "head"
    head = pool.start("head")
    docker("network", "connect", "--alias=head", outside, head.container)
    submit = pool.start("submit")
    worker = pool.start("worker", network=outside, secret=pool.credentials("worker"))
    pool.wait()
    assert submit.run("/opt/htcondor/libexec/busybox", "nc", "-w", "1", worker.address, "9618").returncode
    job = submit.submit(
        "executable = /bin/cat\narguments = data\ntransfer_input_files = data", {"data": "through the head"}
    )
    assert job.output() == "through the head"
    job = submit.script("sleep 99").wait_for_start()
    assert job.sh(f"condor_ssh_to_job {job.id} hostname") == "worker"


@pytest.mark.bases
def test_our_worker_joins_a_plain_htcondor_pool(pool):
    script = """
        printf '%s\\n' 'use ROLE : get_htcondor_central_manager' 'use ROLE : Submit' 'CONDOR_HOST = head' \\
            'NEGOTIATOR_INTERVAL = 5' 'NEGOTIATOR_CYCLE_DELAY = 1' >/etc/condor/config.d/50-site
        mkdir -p /etc/condor/passwords.d
        condor_store_cred -p their-own-long-password -f /etc/condor/passwords.d/POOL
        useradd -m carol && mkdir -p /run/condor /run/lock/condor && chown condor /run/condor /run/lock/condor
        exec condor_master -f
        """
    theirs = pool.start("head", image=bases.image("stock"), secret="", command=["sh", "-ec", script])
    wait_for("their schedd", lambda: theirs.run("condor_status", "-schedd", "-af", "Name").stdout)
    token = theirs.run(
        "condor_token_create",
        "-identity",
        "condor@head",
        "-authz",
        "ADVERTISE_STARTD",
        "-authz",
        "ADVERTISE_MASTER",
        "-authz",
        "READ",
        check=True,
    )
    password = pool.mount("/run/secrets/poolpasswd", "their-own-long-password\n")
    ours = [
        pool.start("worker", "by-token", base="centos7", secret=pool.mount("/root/secrets/token", token.stdout)),
        pool.start(
            "worker", "by-password", base="centos7", secret=password, env={"POOL_DOMAIN": "head", "OWNER_ONLY": "carol"}
        ),
    ]
    for worker in ours:
        worker.wait_until_ready()
    job = "executable = /bin/hostname\ntransfer_executable = false\nshould_transfer_files = yes\n"
    job += "output = $(m).out\nlog = log\n"
    job += 'requirements = Machine == "$(m)"\nqueue m in by-token, by-password\n'
    script = "cd; cat >job.sub; condor_submit -terse job.sub >&2; condor_wait -wait 150 log >&2; cat *.out"
    assert theirs.run("sh", "-ec", script, user="carol", input=job, check=True).stdout.split() == [
        "by-password",
        "by-token",
    ]
