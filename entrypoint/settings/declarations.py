"""Each setting, declared once. After a change here, `make docs` renews docs/settings.md."""

from dataclasses import dataclass
from pathlib import Path

from entrypoint.settings import parsing, quoting
from entrypoint.settings.other_images import PRP_PASSWORD
from entrypoint.settings.parsing import Address, User
from entrypoint.settings.setting import declared, setting

DEFAULT_DOMAIN = "pool.internal"
DEFAULT_PASSWORD_FILE = Path("/run/secrets/poolpasswd")
DEFAULT_CREDENTIALS_DIR = Path("/run/secrets/condor")
DEFAULT_INVITATION_DIR = Path("/run/secrets/invitation")


@dataclass(frozen=True)
class Settings:
    """A node's."""

    role: str
    layout: str  # whose conventions it follows: see other_images.py
    given: frozenset[str]  # the variables that the user set

    head: Address | None = setting(
        "CONDOR_HOST",
        parsing.address,
        "The head, as `host[:port]`. The `HEAD` argument wins over it.",
        roles=("submit", "worker"),
        macro=str,
    )
    password_file: Path | None = setting(
        "POOL_PASSWORD_FILE",
        parsing.absolute_path,
        "UTF-8 text of at most 1,024 bytes. A byte-order mark, and space or line ends around it, are not part of it.",
        otherwise=f"`{DEFAULT_PASSWORD_FILE}`, else `{PRP_PASSWORD}`",
    )
    old_password_file: Path | None = setting(
        "POOL_OLD_PASSWORD_FILE",
        parsing.absolute_path,
        "A second password to accept during a [rotation](operations.md#replace-the-password).",
        otherwise="the password's path with `.old` added",
    )
    credentials_dir: Path | None = setting(
        "POOL_CREDENTIALS_DIR",
        parsing.absolute_path,
        "What `credentials` wrote. It is used instead of the password.",
        otherwise=f"`{DEFAULT_CREDENTIALS_DIR}`",
    )
    invitation: Path | None = setting(
        "POOL_INVITATION_DIR",
        parsing.absolute_path,
        "On a worker: what [`condorbox invite`](ways-in.md#a-second-machine) wrote. It needs nothing else.",
        otherwise=f"`{DEFAULT_INVITATION_DIR}`",
        roles=("worker",),
        macro=lambda _: "true",
    )
    auth: str = setting(
        "POOL_AUTH",
        parsing.choice("password", "idtokens", "both"),
        "`password`, `idtokens`, or `both` with IDTOKENS first. Role credentials need tokens.",
        default="both",
    )
    domain: str | None = setting(
        "POOL_DOMAIN",
        parsing.domain,
        "The trust domain, the same on all nodes. Users' domain is `users.` and this.",
        otherwise=f"`{DEFAULT_DOMAIN}`",  # unless role credentials name another
        macro=str,
    )
    cpus: int | None = setting(
        "NUM_CPUS",
        parsing.cpus,
        "What a worker offers, up to 4,096. A fraction is rounded down, but not below 1.",
        otherwise="the container's limit",
        macro=str,
    )
    memory: int | None = setting(
        "MEMORY",
        parsing.mebibytes(32),
        "What a worker offers. Like `NUM_CPUS`, a given value wins even above the limit.",
        otherwise="the container's limit, less a twentieth (64 to 512 MiB)",
        macro=str,
    )
    reserved_disk: int = setting(
        "RESERVED_DISK", parsing.mebibytes(0), "Disk that a worker does not offer.", default="0", macro=str
    )
    single_slot: bool = setting(
        "WORKER_SLOTS",
        parsing.switch(off="partitionable", on="single"),
        "`single` gives one job the whole worker.",
        default="partitionable",
        macro=str,
    )
    users: tuple[User, ...] = setting(
        "SUBMIT_USER",
        parsing.users,
        "The submit node's accounts, comma-separated, each `NAME` or `NAME:UID[:GID]`. Several need root. "
        "On a worker: [the only ones](sharing.md#accounts) that jobs may run as.",
        default="user1",
    )
    users_file: Path | None = setting(
        "SUBMIT_USER_FILE",
        parsing.absolute_path,
        "On a submit node that starts as root: a file with that list. It wins, and "
        "[a change to it](operations.md#add-or-remove-a-user) needs no restart.",
        roles=("submit",),
    )
    shared_dirs: tuple[Path, ...] | None = setting(
        "SHARED_DIRS",
        parsing.folders,
        "Full paths, comma-separated, of [folders](sharing.md) that hold the same files on every node that names them.",
        roles=("submit", "worker", "mini"),
        macro=lambda folders: quoting.string(",".join(map(str, folders))),
    )
    shared_homes: bool | None = setting(
        "SHARED_HOMES",
        parsing.flag,
        "`yes` if the submit node and the workers mount one volume for [the homes](sharing.md#homes).",
        default="no",
        roles=("submit", "worker"),
    )
    submit_name: str = setting(
        "SUBMIT_NAME",
        parsing.queue_name,
        "The queue's name. Each submit node needs its own, and keeps it across restarts.",
        default="submit",
        macro=str,
    )
    dedicated_scheduler: str | None = setting(
        "DEDICATED_SCHEDULER",
        parsing.queue_name_or_none,
        "On a worker: the `SUBMIT_NAME` whose parallel jobs it takes, or `none`.",
        default="submit",
        macro=str,
    )
    os_image: str | None = setting(
        "OS_IMAGE",
        str,
        "The worker's image, for [jobs that name one](job-images.md). Advertised as `OS_Image`.",
        otherwise="the build's base",
        macro=quoting.string,
    )
    image_jobs_only: bool = setting(
        "IMAGE_JOBS_ONLY", parsing.flag, "A worker takes only jobs that name its image.", default="no", macro=str
    )
    private_variables: tuple[str, ...] | None = setting(
        "PRIVATE_VARIABLES",
        parsing.items,
        "Names or patterns, such as `API_*`, of variables to keep from jobs and users.",
    )
    public_variables: tuple[str, ...] | None = setting(
        "PUBLIC_VARIABLES",
        parsing.items,
        "Names of [proxy variables](security.md#proxies) to give to jobs and users although they hold a password.",
    )
    drain_seconds: int = setting(
        "DRAIN_SECONDS",
        parsing.seconds(0),
        "How long a stopping worker lets jobs finish. Give the container 5 s more than this to stop.",
        default="5",
    )
    job_lease: int = setting(
        "JOB_LEASE_SECONDS",
        parsing.seconds(20),
        "See [lost workers](operations.md#lost-workers). On a worker it is for the jobs there, unless their submit "
        "node has it too. At least 20.",
        default="480",
        macro=str,
    )
    port: int = setting(
        "CONDOR_PORT",
        parsing.own_port,
        "The node's port. `0` picks a free one, for several workers on one host network.",
        default=str(parsing.PORT),
        macro=str,
    )
    listen_port: int | None = setting(
        "POOL_LISTEN_PORT",
        parsing.spare_port,
        "On the submit node: open [the way in](ways-in.md) for clients and invited workers on this port.",
        otherwise="off",
        roles=("submit",),
        macro=str,
    )
    metrics_port: int | None = setting(
        "METRICS_PORT",
        parsing.spare_port,
        "On the head: serve [metrics](operations.md#metrics) on this port.",
        otherwise="off",
        roles=("head",),
        macro=str,
    )
    pods_service: str | None = setting(
        "PODS_SERVICE",
        parsing.domain,
        "On the head and submit nodes: a headless Service that lists all of the pool's pods, ready or not. A worker "
        "that leaves it is [gone for good](operations.md#lost-workers). The chart sets this.",
        roles=("head", "submit"),
    )
    ccb: Address | None = setting(
        "CCB_ADDRESS",
        parsing.address_or_none,
        "The broker through which this node is reached, or `none`. "
        "See [workers behind NAT](operations.md#workers-behind-nat).",
        roles=("head", "submit", "worker"),
        macro=str,
    )
    owner_only: str | None = setting(
        "OWNER_ONLY", parsing.account, "The one user whose jobs a worker takes.", macro=str
    )
    idle_shutdown: int | None = setting(
        "HTCONDOR_AUTO_SHUTDOWN",
        parsing.seconds_or_never,
        "A worker exits 0 after this long with no job. 0 is never.",
        default="0",
        roles=("worker",),
        macro=str,
    )
    service_host: Address | None = setting(
        "CONDOR_SERVICE_HOST",
        parsing.address,
        "Wins over `CONDOR_HOST`. Kubernetes sets it for a Service named `condor`.",
        foreign=True,
    )
    use_pool_password: bool | None = setting(
        "USE_POOL_PASSWORD",
        parsing.flag,
        "Selects the official images' layout. `no` means `POOL_AUTH=idtokens`.",
        otherwise="not set",
        foreign=True,
    )
    node_domain: str | None = setting(
        "NODE_DOMAIN", parsing.domain, "Added to the node's host name.", macro=str, foreign=True
    )
    daemon_user: str = setting(
        "HTCONDOR_USER", parsing.account, "The daemons' account.", default="condor", macro=str, foreign=True
    )
    slot_user: str | None = setting(
        "SLOT_USER",
        parsing.account,
        "The jobs' account. It implies `WORKER_SLOTS=single`.",
        otherwise="an account for each slot",
        macro=str,
        foreign=True,
    )
    allocated_cpus: int | None = setting(
        "SLURM_CPUS_ON_NODE",
        parsing.cpus,
        "With the next two, [a Slurm allocation](ways-in.md#borrowed-machines) counts as the container's limits.",
        foreign=True,
    )
    allocated_memory: int | None = setting(
        "SLURM_MEM_PER_NODE", parsing.mebibytes(0), "In MiB. 0 is all of the machine's.", foreign=True
    )
    allocated_memory_per_cpu: int | None = setting("SLURM_MEM_PER_CPU", parsing.mebibytes(0), "In MiB.", foreign=True)
    allocation_end: int | None = setting(
        "SLURM_JOB_END_TIME",
        parsing.whole_number(0, 2**40),
        "In seconds since 1970. A worker stops `DRAIN_SECONDS` and 30 s before then.",
        roles=("worker",),
        foreign=True,
    )

    def serves(self, role: str) -> bool:
        return self.role in (role, "mini")

    @property
    def is_minicondor(self) -> bool:
        """Whether this is the mini image's pool: see config.d/85-minicondor.conf."""
        return self.layout == "minicondor"

    @property
    def runs_jobs_as_owners(self) -> bool:
        return self.shares_files or self.is_minicondor

    @property
    def shares_files(self) -> bool:
        return bool(self.shared_dirs or self.shared_homes)

    @property
    def learns_users(self) -> bool:
        """Whether this is a worker that has to hear its users' uids from the submit nodes."""
        is_told = "SUBMIT_USER" in self.given and all(user.ids for user in self.users)
        return self.role == "worker" and self.shares_files and not is_told


@dataclass(frozen=True)
class InjectSettings:
    owner: tuple[int, int] | None = setting(
        "INIT_USER",
        parsing.owner,
        "`uid[:gid]` to own what `inject` copies.",
        otherwise="the init container's",
        foreign=True,
    )


ALL = {each.name: each for holder in (Settings, InjectSettings) for each in declared(holder).values()}


def table(*, foreign: bool) -> str:
    """For docs/settings.md."""
    rows = (each.row() for each in ALL.values() if each.foreign == foreign)
    return "\n".join(["", "| Variable | Default | Meaning |", "|---|---|---|", *rows, ""])
