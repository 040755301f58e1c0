"""Each setting, declared once. `make docs` copies its docstring to docs/reference/settings.md."""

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
    """The address of the [head](../explanation/glossary.md#head), as `host[:port]`. If the node's command has a `HEAD`
    argument, the argument is used instead."""
    password_file: Path | None = setting("POOL_PASSWORD_FILE", parsing.absolute_path)
    """The file with the pool's password, which is UTF-8 text of at most 1,024 bytes. A byte-order mark is ignored, and
    so are spaces and line ends around the password. Default: `/run/secrets/poolpasswd`, or else
    `/etc/wn-init/poolpasswd`."""
    old_password_file: Path | None = setting("POOL_OLD_PASSWORD_FILE", parsing.absolute_path)
    """A file with a second password, which the node also accepts while you [replace the
    password](../admins/containers.md#replace-the-password). Default: the password file's path with `.old` added."""
    credentials_dir: Path | None = setting("POOL_CREDENTIALS_DIR", parsing.absolute_path)
    """The folder that `condorbox-node credentials` wrote for this node's role. The node uses these credentials instead
    of the password. Default: `/run/secrets/condor`."""
    invitation: Path | None = setting(
        "POOL_INVITATION_DIR", parsing.absolute_path, roles=("worker",), macro=lambda _: "true"
    )
    """On a worker: the folder that [`condorbox invite`](../admins/machines.md) wrote. A worker with an invitation needs
    no other setting or secret. Default: `/run/secrets/invitation`."""
    auth: str = setting("POOL_AUTH", parsing.choice("password", "idtokens", "both"), default="both")
    """How nodes prove to each other that they belong to the pool: `password`, `idtokens` (HTCondor's signed tokens), or
    `both`, which tries tokens first. The credentials in `POOL_CREDENTIALS_DIR` need `idtokens` or `both`."""
    domain: str | None = setting("POOL_DOMAIN", parsing.domain, macro=str)
    """The name under which the pool issues its tokens, which HTCondor calls the trust domain. It must be the same on
    all nodes. Users belong to this domain with `users.` in front, such as `users.pool.internal`. Default:
    `pool.internal`."""
    cpus: int | None = setting("NUM_CPUS", parsing.cpus, macro=str)
    """How many CPUs a worker offers to jobs, up to 4,096. A fraction is rounded down, but not below 1. The worker
    offers this number even if the container's limit is lower. Default: the container's limit."""
    memory: int | None = setting("MEMORY", parsing.mebibytes(32), macro=str)
    """How much memory a worker offers to jobs. The worker offers this size even if the container's limit is lower.
    Default: the container's limit, less a reserve of 5% (at least 64 MiB, at most 512 MiB)."""
    reserved_disk: int = setting("RESERVED_DISK", parsing.mebibytes(0), default="0", macro=str)
    """How much of its free disk space a worker keeps back from jobs."""
    single_slot: bool = setting(
        "WORKER_SLOTS", parsing.switch(off="partitionable", on="single"), default="partitionable", macro=str
    )
    """With `partitionable`, a worker runs as many jobs at once as fit. With `single`, one job gets the whole worker."""
    users: tuple[User, ...] = setting("SUBMIT_USER", parsing.users, default="user1")
    """On a submit node: the users' accounts, separated by commas, each as `NAME` or `NAME:UID[:GID...]`. For more than
    one account, the node must start as root. On a worker: the only [accounts](../admins/users.md) that jobs may run
    as."""
    users_file: Path | None = setting("SUBMIT_USER_FILE", parsing.absolute_path, roles=("submit",))
    """On a submit node that starts as root: a file that lists the accounts as `SUBMIT_USER` does, and is used instead
    of that variable. You can [add or remove a user](../admins/users.md) in the file without a restart."""
    limits_file: Path | None = setting("LIMITS_FILE", parsing.absolute_path, roles=("head", "submit"))
    """On the head and the submit nodes: a file with [the pool's limits](scheduling.md#turns). Give all of these nodes
    the same file. A change to the file needs no restart."""
    shared_dirs: tuple[Path, ...] | None = setting(
        "SHARED_DIRS",
        parsing.folders,
        roles=("submit", "worker", "mini"),
        macro=lambda folders: quoting.string(",".join(map(str, folders))),
    )
    """The full paths of the [shared folders](../admins/folders.md), separated by commas. Each folder must hold the same
    files on every node that lists it."""
    shared_homes: bool | None = setting("SHARED_HOMES", parsing.flag, default="no", roles=("submit", "worker"))
    """Set it to `yes` if the submit node and the workers mount the same volume for the users'
    [homes](../explanation/glossary.md#home)."""
    submit_name: str = setting("SUBMIT_NAME", parsing.queue_name, default="submit", macro=str)
    """The name of a submit node's job queue. Give each submit node a name of its own, and keep the name across
    restarts."""
    dedicated_scheduler: str | None = setting(
        "DEDICATED_SCHEDULER", parsing.queue_name_or_none, default="submit", macro=str
    )
    """On a worker: the `SUBMIT_NAME` of the one submit node whose parallel jobs the worker runs. With `none`, it runs
    no parallel jobs."""
    os_image: str | None = setting("OS_IMAGE", str, macro=quoting.string)
    """The name of the worker's image, for [jobs that ask for an image](../users/software.md). The worker reports it to
    HTCondor as `OS_Image`. Default: the base that the image was built on."""
    image_jobs_only: bool = setting("IMAGE_JOBS_ONLY", parsing.flag, default="no", macro=str)
    """With `yes`, a worker runs only the jobs that ask for its image by name."""
    private_variables: tuple[str, ...] | None = setting("PRIVATE_VARIABLES", parsing.items)
    """Variables of the container that jobs and users' shells must not get. Give names, or patterns such as `API_*`."""
    public_variables: tuple[str, ...] | None = setting("PUBLIC_VARIABLES", parsing.items)
    """A proxy variable such as `HTTPS_PROXY` is [kept from jobs and users](permissions.md#proxies) if it contains a
    password. List its name here to give it to them anyway."""
    drain_seconds: int = setting("DRAIN_SECONDS", parsing.seconds(0), default="5")
    """How long a worker that is told to stop lets its running jobs finish. Make the container's own stop timeout 5
    seconds longer than this."""
    job_lease: int = setting("JOB_LEASE_SECONDS", parsing.seconds(20), default="480", macro=str)
    """The length of a job's [lease](../explanation/glossary.md#lease), which is how long the job waits for a [lost
    worker](../admins/lost-workers.md) before it runs again elsewhere. It must be at least 20 seconds. On a worker it
    applies to the jobs that run there. On a submit node it applies to all of that node's jobs, and overrides the
    workers' values."""
    history_seconds: int = setting("HISTORY_AGE", parsing.seconds(86400), default="90d")
    """On a submit node: a finished job stays in the history for at least this long. Each job there takes 5 KB of
    disk."""
    port: int = setting("CONDOR_PORT", parsing.own_port, default=str(parsing.PORT), macro=str)
    """The TCP port on which the node's HTCondor listens. With `0` the node picks a free port, so that several workers
    can share their host's network."""
    listen_port: int | None = setting("POOL_LISTEN_PORT", parsing.spare_port, roles=("submit",), macro=str)
    """On a submit node: the number of the client port, through which users' own HTCondor clients and [invited
    workers](../admins/machines.md) reach the pool. Default: off."""
    metrics_port: int | None = setting("METRICS_PORT", parsing.spare_port, roles=("head",), macro=str)
    """On the head: the port on which it serves [Prometheus metrics](../admins/metrics.md). Default: off."""
    web_port: int | None = setting("WEB_PORT", parsing.two_ports, roles=("submit",))
    """On a submit node that starts as root: the port on which it serves [the web pages and the API](../admins/web.md).
    Notebooks use the next port. Default: off."""
    web_tls: bool = setting("WEB_TLS", parsing.flag, default="yes")
    """With `no`, the web interface and the API use plain HTTP, and answer only requests for a loopback address or for
    `WEB_URL`. Choose `no` only if something else, such as a proxy, encrypts the traffic."""
    web_certificate_file: Path | None = setting("WEB_CERTIFICATE_FILE", parsing.absolute_path)
    """A PEM file with the TLS certificate of the web interface, and its chain. Replacing it needs no restart.
    Default: a certificate that the node makes."""
    web_key_file: Path | None = setting("WEB_KEY_FILE", parsing.absolute_path)
    """A file with the certificate's private key. Leave it out if the key is in `WEB_CERTIFICATE_FILE`."""
    web_url: str | None = setting("WEB_URL", parsing.origin)
    """Behind a proxy: the address at which users reach the web interface, such as `https://pool.example.org`."""
    web_notebook_url: str | None = setting("WEB_NOTEBOOK_URL", parsing.origin)
    """Behind a proxy: the address at which users reach notebooks. Its host or its port must differ from that of
    `WEB_URL`."""
    web_proxy_secret_file: Path | None = setting("WEB_PROXY_SECRET_FILE", parsing.absolute_path)
    """For a proxy that signs users in: a file with a secret of 16 characters or more. The pool believes the user's name
    in a request only if the request has this secret in the header `X-Proxy-Secret`."""
    web_proxy_user_header: str = setting("WEB_PROXY_USER_HEADER", parsing.domain, default="X-Forwarded-User")
    """The header in which a proxy that signs users in sends the user's name."""
    pods_service: str | None = setting("PODS_SERVICE", parsing.domain, roles=("head", "submit"))
    """On the head and the submit nodes: a headless Kubernetes Service that lists all of the pool's pods, ready or not.
    When a worker's pod leaves the list, the worker counts as [gone for good](../admins/lost-workers.md), and its jobs
    run again at once. The chart sets this."""
    ccb: Address | None = setting("CCB_ADDRESS", parsing.address_or_none, roles=("head", "submit", "worker"), macro=str)
    """For a [node that accepts no incoming connections](../admins/outside-workers.md), as behind NAT: the address of
    HTCondor's connection broker (CCB), usually the head. Other nodes then reach this node through the broker. `none`
    turns the broker off."""
    owner_only: str | None = setting("OWNER_ONLY", parsing.account, macro=str)
    """On a worker: the name of a user. The worker runs only that user's jobs."""
    idle_shutdown: int | None = setting(
        "HTCONDOR_AUTO_SHUTDOWN", parsing.seconds_or_never, default="0", roles=("worker",), macro=str
    )
    """A worker that has had no job for this long exits, with status 0. With `0`, it never does."""
    service_host: Address | None = setting("CONDOR_SERVICE_HOST", parsing.address, foreign=True)
    """The head's address, which is used instead of `CONDOR_HOST` if both are set. Kubernetes sets this variable if
    there is a Service named `condor`."""
    use_pool_password: bool | None = setting("USE_POOL_PASSWORD", parsing.flag, foreign=True)
    """With either `yes` or `no`, the node looks for its secrets and config where HTCondor's official images do. `no`
    also means `POOL_AUTH=idtokens`. Default: not set."""
    node_domain: str | None = setting("NODE_DOMAIN", parsing.domain, macro=str, foreign=True)
    """A domain to add to the end of the node's host name."""
    daemon_user: str = setting("HTCONDOR_USER", parsing.account, default="condor", macro=str, foreign=True)
    """The account that HTCondor's daemons run as."""
    slot_user: str | None = setting("SLOT_USER", parsing.account, macro=str, foreign=True)
    """The account that jobs run as. It implies `WORKER_SLOTS=single`. Default: a separate account for each
    [slot](../explanation/glossary.md#slot)."""
    allocated_cpus: int | None = setting("SLURM_CPUS_ON_NODE", parsing.cpus, foreign=True)
    """The CPUs that Slurm has allocated on this machine. A worker treats them as its container's limit."""
    allocated_memory: int | None = setting("SLURM_MEM_PER_NODE", parsing.mebibytes(0), foreign=True)
    """The memory that Slurm has allocated on this machine, in MiB. A worker treats it as its container's limit. `0`
    means all of the machine's memory."""
    allocated_memory_per_cpu: int | None = setting("SLURM_MEM_PER_CPU", parsing.mebibytes(0), foreign=True)
    """The memory that Slurm has allocated for each CPU, in MiB. A worker treats the total as its container's limit."""
    allocation_end: int | None = setting(
        "SLURM_JOB_END_TIME", parsing.whole_number(0, 2**40), roles=("worker",), foreign=True
    )
    """When the Slurm allocation ends, in seconds since 1970. A worker begins to stop `DRAIN_SECONDS` plus 30 seconds
    before that time."""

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
    """The owner of the files that `condorbox-node inject` copies, as `uid[:gid]`. Default: the init container's
    user."""


ALL = {each.name: each for holder in (Settings, InjectSettings) for each in declared(holder).values()}
