"""Each setting, declared once. Its docstring is its entry in docs/settings.md, which `make docs` renews."""

from dataclasses import dataclass
from pathlib import Path

from condorbox.rules import parsing
from condorbox.rules.parsing import Address, User
from entrypoint.profiles.profile import Profile
from entrypoint.settings import quoting
from entrypoint.settings.setting import declared, setting

DEFAULT_DOMAIN = "pool.internal"
DEFAULT_PASSWORD_FILE = Path("/run/secrets/poolpasswd")
DEFAULT_CREDENTIALS_DIR = Path("/run/secrets/condor")
DEFAULT_INVITATION_DIR = Path("/run/secrets/invitation")


@dataclass(frozen=True)
class Settings:
    role: str
    profile: Profile
    given: frozenset[str]  # the variables that the user set

    head: Address | None = setting("CONDOR_HOST", parsing.address, roles=("submit", "worker"), macro=str)
    """The head, as `host[:port]`. The `HEAD` argument wins over it."""
    password_file: Path | None = setting("POOL_PASSWORD_FILE", parsing.absolute_path)
    """UTF-8 text of at most 1,024 bytes. A byte-order mark, and space or line ends around it, are not part of it.
    Default: `/run/secrets/poolpasswd`, else `/etc/wn-init/poolpasswd`."""
    old_password_file: Path | None = setting("POOL_OLD_PASSWORD_FILE", parsing.absolute_path)
    """A second password to accept during a [rotation](operations.md#replace-the-password). Default: the password's path
    with `.old` added."""
    credentials_dir: Path | None = setting("POOL_CREDENTIALS_DIR", parsing.absolute_path)
    """What `credentials` wrote. It is used instead of the password. Default: `/run/secrets/condor`."""
    invitation: Path | None = setting(
        "POOL_INVITATION_DIR", parsing.absolute_path, roles=("worker",), macro=lambda _: "true"
    )
    """On a worker: what [`condorbox invite`](ways-in.md#a-second-machine) wrote. It needs nothing else. Default:
    `/run/secrets/invitation`."""
    auth: str = setting("POOL_AUTH", parsing.choice("password", "idtokens", "both"), default="both")
    """`password`, `idtokens`, or `both` with IDTOKENS first. Role credentials need tokens."""
    domain: str | None = setting("POOL_DOMAIN", parsing.domain, macro=str)
    """The trust domain, the same on all nodes. Users' domain is `users.` and this. Default: `pool.internal`."""
    cpus: int | None = setting("NUM_CPUS", parsing.cpus, macro=str)
    """What a worker offers, up to 4,096. A fraction is rounded down, but not below 1. Default: the container's
    limit."""
    memory: int | None = setting("MEMORY", parsing.mebibytes(32), macro=str)
    """What a worker offers. Like `NUM_CPUS`, a given value wins even above the limit. Default: the container's limit,
    less a twentieth (64 to 512 MiB)."""
    reserved_disk: int = setting("RESERVED_DISK", parsing.mebibytes(0), default="0", macro=str)
    """Disk that a worker does not offer."""
    single_slot: bool = setting(
        "WORKER_SLOTS", parsing.switch(off="partitionable", on="single"), default="partitionable", macro=str
    )
    """`single` gives one job the whole worker."""
    users: tuple[User, ...] = setting("SUBMIT_USER", parsing.users, default="user1")
    """The submit node's accounts, comma-separated, each `NAME` or `NAME:UID[:GID...]`. Several need root. On a worker:
    [the only ones](sharing.md#accounts) that jobs may run as."""
    users_file: Path | None = setting("SUBMIT_USER_FILE", parsing.absolute_path, roles=("submit",))
    """On a submit node that starts as root: a file with that list. It wins, and [a change to
    it](operations.md#add-or-remove-a-user) needs no restart."""
    limits_file: Path | None = setting("LIMITS_FILE", parsing.absolute_path, roles=("head", "submit"))
    """On the head and the submit nodes: one file with [the pool's limits](lab.md#limits). A change to it needs no
    restart."""
    shared_dirs: tuple[Path, ...] | None = setting(
        "SHARED_DIRS",
        parsing.folders,
        roles=("submit", "worker", "mini"),
        macro=lambda folders: quoting.string(",".join(map(str, folders))),
    )
    """Full paths, comma-separated, of [folders](sharing.md) that hold the same files on every node that names them."""
    shared_homes: bool | None = setting("SHARED_HOMES", parsing.flag, default="no", roles=("submit", "worker"))
    """`yes` if the submit node and the workers mount one volume for [the homes](sharing.md#homes)."""
    submit_name: str = setting("SUBMIT_NAME", parsing.queue_name, default="submit", macro=str)
    """The queue's name. Each submit node needs its own, and keeps it across restarts."""
    dedicated_scheduler: str | None = setting(
        "DEDICATED_SCHEDULER", parsing.queue_name_or_none, default="submit", macro=str
    )
    """On a worker: the `SUBMIT_NAME` whose parallel jobs it takes, or `none`."""
    os_image: str | None = setting("OS_IMAGE", str, macro=quoting.string)
    """The worker's image, for [jobs that name one](job-images.md). Advertised as `OS_Image`. Default: the build's
    base."""
    image_jobs_only: bool = setting("IMAGE_JOBS_ONLY", parsing.flag, default="no", macro=str)
    """A worker takes only jobs that name its image."""
    private_variables: tuple[str, ...] | None = setting("PRIVATE_VARIABLES", parsing.items)
    """Names or patterns, such as `API_*`, of variables to keep from jobs and users."""
    public_variables: tuple[str, ...] | None = setting("PUBLIC_VARIABLES", parsing.items)
    """Names of [proxy variables](security.md#proxies) to give to jobs and users although they hold a password."""
    drain_seconds: int = setting("DRAIN_SECONDS", parsing.seconds(0), default="5")
    """How long a stopping worker lets jobs finish. Give the container 5 s more than this to stop."""
    job_lease: int = setting("JOB_LEASE_SECONDS", parsing.seconds(20), default="480", macro=str)
    """See [lost workers](operations.md#lost-workers). On a worker it is for the jobs there, unless their submit node
    has it too. At least 20."""
    history_seconds: int = setting("HISTORY_AGE", parsing.seconds(86400), default="90d")
    """On a submit node: how long a finished job stays in the history at the least. Each takes 5 KB."""
    port: int = setting("CONDOR_PORT", parsing.own_port, default=str(parsing.PORT), macro=str)
    """The node's port. `0` picks a free one, for several workers on one host network."""
    listen_port: int | None = setting("POOL_LISTEN_PORT", parsing.spare_port, roles=("submit",), macro=str)
    """On the submit node: [the client port](ways-in.md), for users' clients and invited workers. Default: off."""
    metrics_port: int | None = setting("METRICS_PORT", parsing.spare_port, roles=("head",), macro=str)
    """On the head: serve [metrics](operations.md#metrics) on this port. Default: off."""
    web_port: int | None = setting("WEB_PORT", parsing.two_ports, roles=("submit",))
    """On a submit node that starts as root: serve [the pages and the API](web.md) on this port, and notebooks on the
    next. Default: off."""
    web_tls: bool = setting("WEB_TLS", parsing.flag, default="yes")
    """`no` if something else protects the way there. The web then answers only for loopback and `WEB_URL`."""
    web_certificate_file: Path | None = setting("WEB_CERTIFICATE_FILE", parsing.absolute_path)
    """A PEM certificate and its chain. A new one in its place needs no restart. Default: one that the node makes."""
    web_key_file: Path | None = setting("WEB_KEY_FILE", parsing.absolute_path)
    """The certificate's key, unless that is in the same file."""
    web_url: str | None = setting("WEB_URL", parsing.origin)
    """Where users reach the pages through a proxy, such as `https://pool.example.org`."""
    web_notebook_url: str | None = setting("WEB_NOTEBOOK_URL", parsing.origin)
    """The same for notebooks, which need another host or port."""
    web_proxy_secret_file: Path | None = setting("WEB_PROXY_SECRET_FILE", parsing.absolute_path)
    """A secret of 16 characters or more. A request that has it in `X-Proxy-Secret` is believed when it names a user."""
    web_proxy_user_header: str = setting("WEB_PROXY_USER_HEADER", parsing.domain, default="X-Forwarded-User")
    """The header that has that name."""
    pods_service: str | None = setting("PODS_SERVICE", parsing.domain, roles=("head", "submit"))
    """On the head and submit nodes: a headless Service that lists all of the pool's pods, ready or not. A worker that
    leaves it is [gone for good](operations.md#lost-workers). The chart sets this."""
    ccb: Address | None = setting("CCB_ADDRESS", parsing.address_or_none, roles=("head", "submit", "worker"), macro=str)
    """The broker through which this node is reached, or `none`. See [workers behind
    NAT](operations.md#workers-behind-nat)."""
    owner_only: str | None = setting("OWNER_ONLY", parsing.account, macro=str)
    """The one user whose jobs a worker takes."""
    idle_shutdown: int | None = setting(
        "HTCONDOR_AUTO_SHUTDOWN", parsing.seconds_or_never, default="0", roles=("worker",), macro=str
    )
    """A worker exits 0 after this long with no job. 0 is never."""
    service_host: Address | None = setting("CONDOR_SERVICE_HOST", parsing.address, foreign=True)
    """Wins over `CONDOR_HOST`. Kubernetes sets it for a Service named `condor`."""
    use_pool_password: bool | None = setting("USE_POOL_PASSWORD", parsing.flag, foreign=True)
    """Selects the official images' layout. `no` means `POOL_AUTH=idtokens`. Default: not set."""
    node_domain: str | None = setting("NODE_DOMAIN", parsing.domain, macro=str, foreign=True)
    """Added to the node's host name."""
    daemon_user: str = setting("HTCONDOR_USER", parsing.account, default="condor", macro=str, foreign=True)
    """The daemons' account."""
    slot_user: str | None = setting("SLOT_USER", parsing.account, macro=str, foreign=True)
    """The jobs' account. It implies `WORKER_SLOTS=single`. Default: an account for each slot."""
    allocated_cpus: int | None = setting("SLURM_CPUS_ON_NODE", parsing.cpus, foreign=True)
    """With the next two, [a Slurm allocation](ways-in.md#borrowed-machines) counts as the container's limits."""
    allocated_memory: int | None = setting("SLURM_MEM_PER_NODE", parsing.mebibytes(0), foreign=True)
    """In MiB. 0 is all of the machine's."""
    allocated_memory_per_cpu: int | None = setting("SLURM_MEM_PER_CPU", parsing.mebibytes(0), foreign=True)
    """In MiB."""
    allocation_end: int | None = setting(
        "SLURM_JOB_END_TIME", parsing.whole_number(0, 2**40), roles=("worker",), foreign=True
    )
    """In seconds since 1970. A worker stops `DRAIN_SECONDS` and 30 s before then."""

    def serves(self, role: str) -> bool:
        return self.role in (role, "mini")

    @property
    def runs_jobs_as_owners(self) -> bool:
        return self.shares_files or self.profile.runs_jobs_as_owners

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
    owner: tuple[int, int] | None = setting("INIT_USER", parsing.owner, foreign=True)
    """`uid[:gid]` to own what `inject` copies. Default: the init container's."""


ALL = {each.name: each for holder in (Settings, InjectSettings) for each in declared(holder).values()}
