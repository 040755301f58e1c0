# The public surface of commit 26a28c7. It is a record of that release: never edit it to make a test pass.

# The host's. build.py takes what `build` does.
commands:
  "--version": [flag, optional]
  "-h": [flag, optional]
  "--help": [flag, optional]
  build --base: [value, optional]
  build --role: [value, repeatable, optional, init, head, submit, worker-gpu]
  build --platform: [value, optional, linux/amd64, linux/arm64]
  build --runtime: [value, optional]
  build --repository: [value, optional]
  build --tag: [value, optional]
  build --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  build --refresh: [flag, optional]
  build --push: [flag, optional]
  build --dry-run: [flag, optional]
  build --version: [flag, optional]
  build -h: [flag, optional]
  build --help: [flag, optional]
  up --base: [value, optional]
  up --workers: [value, optional]
  up --name: [value, optional]
  up --gpus: [flag, optional]
  up --internal: [flag, optional]
  up --runtime: [value, optional]
  up --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  up -h: [flag, optional]
  up --help: [flag, optional]
  status --name: [value, optional]
  status -h: [flag, optional]
  status --help: [flag, optional]
  shell --name: [value, optional]
  shell ARGUMENT: [value, repeatable, optional]
  shell -h: [flag, optional]
  shell --help: [flag, optional]
  doctor --name: [value, optional]
  doctor -h: [flag, optional]
  doctor --help: [flag, optional]
  down --name: [value, optional]
  down --delete: [flag, optional]
  down --volumes: [flag, optional]
  down -v: [flag, optional]
  down -h: [flag, optional]
  down --help: [flag, optional]
  demo --base: [value, optional]
  demo --runtime: [value, optional]
  demo --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  demo -h: [flag, optional]
  demo --help: [flag, optional]
  secret ARGUMENT: [value]
  secret -h: [flag, optional]
  secret --help: [flag, optional]

mirror variable: CONDORBOX_DEBIAN_MIRROR
compose variables: [CONDORBOX_REPOSITORY, CONDORBOX_TAG, CONDORBOX_PASSWORD_FILE]

# Those of condorbox-node.
node commands:
  head: []
  submit: ["[HEAD]"]
  worker: ["[HEAD]"]
  mini: []
  inject: ["[DIR]"]
  credentials: [ROLE, DIR]
  ready: []
  alive: []
  doctor: []
  shell: ["[COMMAND", "...]"]
  selftest: []
  autoscale: [FILE]
  kube-selftest: [POD]

# A node's, each with its default where that is a fixed value.
variables:
  CONDOR_HOST: []
  POOL_PASSWORD_FILE: []
  POOL_OLD_PASSWORD_FILE: []
  POOL_CREDENTIALS_DIR: []
  POOL_AUTH: [both]
  POOL_DOMAIN: []
  NUM_CPUS: []
  MEMORY: []
  RESERVED_DISK: ["0"]
  WORKER_SLOTS: [partitionable]
  SUBMIT_USER: [user1]
  SUBMIT_NAME: [submit]
  DEDICATED_SCHEDULER: [submit]
  OS_IMAGE: []
  PRIVATE_VARIABLES: []
  DRAIN_SECONDS: ["5"]
  JOB_LEASE_SECONDS: ["480"]
  METRICS_PORT: []
  CCB_ADDRESS: []
  OWNER_ONLY: []
  HTCONDOR_AUTO_SHUTDOWN: ["0"]
  CONDOR_SERVICE_HOST: []
  USE_POOL_PASSWORD: []
  NODE_DOMAIN: []
  HTCONDOR_USER: [condor]
  SLOT_USER: []
  INIT_USER: []

images:
  init:
    Entrypoint: [/opt/htcondor/bin/condorbox-node]
    Env: [PATH, CONDORBOX_ROLE, CONDORBOX_BASE, CONDOR_CONFIG]
    Labels:
      - org.condorbox.htcondor
      - org.opencontainers.image.title
      - org.opencontainers.image.version
  head:
    Entrypoint: [/opt/htcondor/bin/condorbox-node]
    Env: [PATH, CONDORBOX_ROLE, CONDORBOX_BASE, CONDOR_CONFIG]
    ExposedPorts: [9618/tcp]
    Volumes: [/var/lib/htcondor]
    Labels:
      - org.condorbox.htcondor
      - org.opencontainers.image.base.name
      - org.opencontainers.image.title
      - org.opencontainers.image.version
  submit:
    Entrypoint: [/opt/htcondor/bin/condorbox-node]
    Env: [PATH, CONDORBOX_ROLE, CONDORBOX_BASE, CONDOR_CONFIG]
    ExposedPorts: [9618/tcp]
    Volumes: [/var/lib/htcondor]
    Labels:
      - org.condorbox.htcondor
      - org.opencontainers.image.base.name
      - org.opencontainers.image.title
      - org.opencontainers.image.version
  worker:
    Entrypoint: [/opt/htcondor/bin/condorbox-node]
    Env: [PATH, CONDORBOX_ROLE, CONDORBOX_BASE, CONDOR_CONFIG, NVIDIA_DRIVER_CAPABILITIES]
    ExposedPorts: [9618/tcp]
    Volumes: [/var/lib/htcondor]
    Labels:
      - org.condorbox.htcondor
      - org.opencontainers.image.base.name
      - org.opencontainers.image.title
      - org.opencontainers.image.version

# In a running node.
paths offered:
  - /start.sh
  - /etc/profile.d/condorbox.sh
  - /opt/htcondor/bin/classad_eval
  - /opt/htcondor/bin/condor_advertise
  - /opt/htcondor/bin/condor_check_userlogs
  - /opt/htcondor/bin/condor_chirp
  - /opt/htcondor/bin/condor_config_val
  - /opt/htcondor/bin/condor_continue
  - /opt/htcondor/bin/condor_dag_checker
  - /opt/htcondor/bin/condor_dagman
  - /opt/htcondor/bin/condor_drain
  - /opt/htcondor/bin/condor_evicted_files
  - /opt/htcondor/bin/condor_fetchlog
  - /opt/htcondor/bin/condor_gpu_discovery
  - /opt/htcondor/bin/condor_history
  - /opt/htcondor/bin/condor_hold
  - /opt/htcondor/bin/condor_mpirun
  - /opt/htcondor/bin/condor_now
  - /opt/htcondor/bin/condor_off
  - /opt/htcondor/bin/condor_on
  - /opt/htcondor/bin/condor_ping
  - /opt/htcondor/bin/condor_prio
  - /opt/htcondor/bin/condor_q
  - /opt/htcondor/bin/condor_qedit
  - /opt/htcondor/bin/condor_qusers
  - /opt/htcondor/bin/condor_reconfig
  - /opt/htcondor/bin/condor_release
  - /opt/htcondor/bin/condor_reschedule
  - /opt/htcondor/bin/condor_restart
  - /opt/htcondor/bin/condor_rm
  - /opt/htcondor/bin/condor_status
  - /opt/htcondor/bin/condor_store_cred
  - /opt/htcondor/bin/condor_submit
  - /opt/htcondor/bin/condor_submit_dag
  - /opt/htcondor/bin/condor_suspend
  - /opt/htcondor/bin/condor_tail
  - /opt/htcondor/bin/condor_token_create
  - /opt/htcondor/bin/condor_token_list
  - /opt/htcondor/bin/condor_transfer_data
  - /opt/htcondor/bin/condor_transform_ads
  - /opt/htcondor/bin/condor_update_machine_ad
  - /opt/htcondor/bin/condor_userlog
  - /opt/htcondor/bin/condor_userprio
  - /opt/htcondor/bin/condor_vacate
  - /opt/htcondor/bin/condor_vacate_job
  - /opt/htcondor/bin/condor_version
  - /opt/htcondor/bin/condor_wait
  - /opt/htcondor/bin/condor_watch_q
  - /opt/htcondor/bin/condor_who
  - /opt/htcondor/bin/condorbox-node
  - /opt/htcondor/bin/htcondor
  - /opt/htcondor/condor.sh
  - /opt/htcondor/config.d
  - /opt/htcondor/start_condor_head.sh
  - /opt/htcondor/start_condor_submit.sh
  - /opt/htcondor/start_condor_wn.sh
  - /opt/htcondor/start_personal_condor.sh
  - /opt/htcondor/etc/condor_config
  - /opt/htcondor/libexec/busybox
  - /opt/htcondor/libexec/python3
  - /opt/htcondor/libexec/sh
  - /opt/htcondor/share/digest
  - /opt/htcondor/share/licenses
  - /opt/htcondor/share/sbom.cdx.json
  - /var/lib/htcondor/config
  - /var/lib/htcondor/execute
  - /var/lib/htcondor/format
  - /var/lib/htcondor/home/user1
  - /var/lib/htcondor/home/user1/.condor/tokens.d
  - /var/lib/htcondor/log
  - /var/lib/htcondor/run
  - /var/lib/htcondor/spool/job_queue.log

# What a node reads if it is there, and whether it does so beside a password rather than in its place.
paths read:
  /run/secrets/poolpasswd: false
  /etc/wn-init/poolpasswd: false
  /root/secrets/pool_password: false
  /var/lib/htcondor/pool_password: false
  /run/secrets/poolpasswd.old: true
  /run/secrets/condor/*: true
  /root/secrets/token: true
  /etc/condor/passwords-orig.d/*: true
  /etc/condor/tokens-orig.d/*: true
  /etc/condor/config.d/*.conf: true
  /etc/condor/condor_config.local: true
  /var/lib/htcondor/config/*: true
  /root/config/*.conf: true
  /root/config/pre-exec.sh: true
  /docker-init/htcondor/condor_init_config.sh: true

# With their types or choices. * is any worker group.
chart values:
  global: [object]
  image: [object]
  image.repository: [string]
  image.tag: [string, integer]
  image.pullPolicy: [Always, IfNotPresent, Never]
  image.pullSecrets: [array]
  existingSecret: [string]
  podSecurity: [baseline, restricted]
  head: [object]
  head.resources: [object]
  head.resources.requests: [object]
  head.resources.limits: [object]
  head.resources.claims: [array]
  head.nodeSelector: [object]
  head.affinity: [object]
  head.tolerations: [array]
  head.priorityClassName: [string]
  head.runtimeClassName: [string]
  head.podAnnotations: [object]
  head.podAnnotations.*: [string]
  head.env: [array]
  head.volumes: [array]
  head.volumeMounts: [array]
  head.config: [string]
  head.service: [object]
  head.service.type: [ClusterIP, NodePort, LoadBalancer]
  head.service.annotations: [object]
  submit: [object]
  submit.resources: [object]
  submit.resources.requests: [object]
  submit.resources.limits: [object]
  submit.resources.claims: [array]
  submit.nodeSelector: [object]
  submit.affinity: [object]
  submit.tolerations: [array]
  submit.priorityClassName: [string]
  submit.runtimeClassName: [string]
  submit.podAnnotations: [object]
  submit.podAnnotations.*: [string]
  submit.env: [array]
  submit.volumes: [array]
  submit.volumeMounts: [array]
  submit.config: [string]
  submit.image: [string]
  submit.shmSize: [string]
  submit.enabled: [boolean]
  submit.name: [string]
  submit.users: [array]
  submit.persistence: [object]
  submit.persistence.enabled: [boolean]
  submit.persistence.size: [string]
  submit.persistence.storageClass: [string]
  submit.persistence.existingClaim: [string]
  workers: [object]
  workers.*: [object, "null"]
  workers.*.resources: [object]
  workers.*.resources.requests: [object]
  workers.*.resources.limits: [object]
  workers.*.resources.claims: [array]
  workers.*.nodeSelector: [object]
  workers.*.affinity: [object]
  workers.*.tolerations: [array]
  workers.*.priorityClassName: [string]
  workers.*.runtimeClassName: [string]
  workers.*.podAnnotations: [object]
  workers.*.podAnnotations.*: [string]
  workers.*.env: [array]
  workers.*.volumes: [array]
  workers.*.volumeMounts: [array]
  workers.*.config: [string]
  workers.*.image: [string]
  workers.*.shmSize: [string]
  workers.*.replicas: [integer]
  workers.*.drainSeconds: [integer]
  workers.*.ownerOnly: [string]
  workers.*.leaveAfterIdleSeconds: [integer]
  workers.*.autoscaling: [object]
  workers.*.autoscaling.enabled: [boolean]
  workers.*.autoscaling.minReplicas: [integer]
  workers.*.autoscaling.maxReplicas: [integer]
  workers.*.autoscaling.idleSeconds: [integer]
  metrics: [object]
  metrics.enabled: [boolean]
  metrics.port: [integer]
  networkPolicy: [object]
  networkPolicy.enabled: [boolean]
  networkPolicy.extraIngress: [array]
  externalPool: [object]
  externalPool.host: [string]
  externalPool.secretKind: [credentials, password, token]
  externalPool.ccb: [boolean]

# With its signature where it is defined. `...` is a default that is not a plain value.
python:
  condorbox.__version__: name
  condorbox.bootstrap.Error: name
  condorbox.bootstrap.Progress: name
  condorbox.bootstrap.MIRROR_VARIABLE: name
  condorbox.bootstrap.KEYRING: name
  condorbox.bootstrap.mirror: ()
  condorbox.bootstrap.root_file_system: (work, suite, architecture, packages, progress)
  condorbox.build.Error: name
  condorbox.build.note: name
  condorbox.build.step: name
  condorbox.build.Engine: name
  condorbox.build.Image: name
  condorbox.build.Runtime: name
  condorbox.build.Supplier: name
  condorbox.build.check_version: name
  condorbox.build.VERSIONS: name
  condorbox.build.Recipe: name
  condorbox.build.PLATFORMS: name
  condorbox.build.Request: (base=None, roles=..., platform=None, runtime=None, repository='localhost/condorbox', tag=None, debian_from='auto', refresh=False)
  condorbox.build.Request.base: name
  condorbox.build.Request.roles: name
  condorbox.build.Request.platform: name
  condorbox.build.Request.runtime: name
  condorbox.build.Request.repository: name
  condorbox.build.Request.tag: name
  condorbox.build.Request.debian_from: name
  condorbox.build.Request.refresh: name
  condorbox.build.dockerfiles: (request)
  condorbox.build.build: (engine, request)
  condorbox.cli.Error: name
  condorbox.cli.step: name
  condorbox.cli.table: name
  condorbox.cli.Engine: name
  condorbox.cli.explained: name
  condorbox.cli.IMAGE_OF: name
  condorbox.cli.NODE: name
  condorbox.cli.ROLE_LABEL: name
  condorbox.cli.Pool: name
  condorbox.cli.VERSIONS: name
  condorbox.cli.DEFAULT_POOL: name
  condorbox.cli.Command: name
  condorbox.cli.Command.invoke: (self, ctx)
  condorbox.cli.Group: name
  condorbox.cli.Group.command_class: name
  condorbox.cli.checked: (check)
  condorbox.cli.version_option: name
  condorbox.cli.base_option: name
  condorbox.cli.runtime_option: name
  condorbox.cli.debian_option: name
  condorbox.cli.name_option: name
  condorbox.cli.main: name
  condorbox.cli.build: name
  condorbox.cli.up: name
  condorbox.cli.status: name
  condorbox.cli.shell: name
  condorbox.cli.doctor: name
  condorbox.cli.down: name
  condorbox.cli.run_demo: name
  condorbox.cli.write_secret: name
  condorbox.console.Progress: name
  condorbox.console.Error: name
  condorbox.console.Error.show: (self, file=None)
  condorbox.console.note: (text)
  condorbox.console.step: (title)
  condorbox.console.table: (rows)
  condorbox.demo.Error: name
  condorbox.demo.step: name
  condorbox.demo.Engine: name
  condorbox.demo.NODE: name
  condorbox.demo.Pool: name
  condorbox.demo.run: (engine, images)
  condorbox.engine.Error: name
  condorbox.engine.Progress: name
  condorbox.engine.Image: (id, platform, size, digest, labels, has_triggers)
  condorbox.engine.Container: (name, state, image, labels)
  condorbox.engine.Result: (status, output)
  condorbox.engine.explained: ()
  condorbox.engine.Engine: ()
  condorbox.engine.Engine.image: (self, name)
  condorbox.engine.Engine.pull: (self, name, platform, progress)
  condorbox.engine.Engine.push: (self, name, progress)
  condorbox.engine.Engine.build: (self, context, platform, progress, *, cache=True)
  condorbox.engine.Engine.configure: (self, image, instructions)
  condorbox.engine.Engine.labelled: (self, label)
  condorbox.engine.Engine.import_root: (self, archive, name, platform)
  condorbox.engine.Engine.tag: (self, image, name)
  condorbox.engine.Engine.run: (self, image, command, *, volumes=None, files=None)
  condorbox.engine.Engine.start: (self, image, name, *, gpus=False, **options)
  condorbox.engine.Engine.containers: (self, label)
  condorbox.engine.Engine.execute: (self, container, command)
  condorbox.engine.Engine.attach: (self, container, command, *, terminal)
  condorbox.engine.Engine.logs: (self, container)
  condorbox.engine.Engine.remove_container: (self, name)
  condorbox.engine.Engine.networks: (self, label)
  condorbox.engine.Engine.create_network: (self, name, labels, *, internal)
  condorbox.engine.Engine.remove_network: (self, name)
  condorbox.engine.Engine.volumes: (self, label)
  condorbox.engine.Engine.create_volume: (self, name, labels)
  condorbox.engine.Engine.remove_volume: (self, name)
  condorbox.names.Error: name
  condorbox.names.DEFAULT_REPOSITORY: name
  condorbox.names.image: (option, value)
  condorbox.names.repository: (value)
  condorbox.names.tag: (value)
  condorbox.names.pool: (value)
  condorbox.names.default_tag: (htcondor, base)
  condorbox.pool.Error: name
  condorbox.pool.step: name
  condorbox.pool.Container: name
  condorbox.pool.Engine: name
  condorbox.pool.Result: name
  condorbox.pool.archive: name
  condorbox.pool.NODE: name
  condorbox.pool.POOL_LABEL: name
  condorbox.pool.ROLE_LABEL: name
  condorbox.pool.IMAGE_OF: name
  condorbox.pool.START_SECONDS: name
  condorbox.pool.Pool: (engine, name)
  condorbox.pool.Pool.nodes: (self)
  condorbox.pool.Pool.up: (self, images, workers, *, internal=False, gpus=False)
  condorbox.pool.Pool.down: (self, *, delete)
  condorbox.pool.Pool.submit_node: name
  condorbox.pool.Pool.as_user: (self, command)
  condorbox.recipes.IMAGES: name
  condorbox.recipes.PACKAGES: name
  condorbox.recipes.ROOT: name
  condorbox.recipes.VERSIONS: name
  condorbox.recipes.Recipe: name
  condorbox.recipes.render: name
  condorbox.recipes.tree: name
  condorbox.recipes.ROLES: name
  condorbox.recipes.DEBIAN: name
  condorbox.recipes.HTCONDOR_LABEL: name
  condorbox.recipes.builder: ()
  condorbox.recipes.relocated: (builder_image)
  condorbox.recipes.runtime: (relocated_image)
  condorbox.recipes.role: (name, runtime_image, htcondor, base, base_name, base_digest)
  condorbox.runtime.Error: name
  condorbox.runtime.note: name
  condorbox.runtime.step: name
  condorbox.runtime.Engine: name
  condorbox.runtime.Image: name
  condorbox.runtime.PACKAGES: name
  condorbox.runtime.VERSIONS: name
  condorbox.runtime.Recipe: name
  condorbox.runtime.CACHE: name
  condorbox.runtime.Runtime: (image, htcondor)
  condorbox.runtime.check_version: (htcondor)
  condorbox.runtime.Supplier: (engine, platform, source, *, refresh)
  condorbox.runtime.Supplier.default_base: (self)
  condorbox.runtime.Supplier.runtime: (self)
  condorbox.secret.Error: name
  condorbox.secret.generate: ()
  condorbox.secret.write: (path)
  condorbox.sources.ROOT: name
  condorbox.sources.IMAGES: name
  condorbox.sources.VERSIONS: name
  condorbox.sources.PACKAGES: name
  condorbox.sources.quoted: (text)
  condorbox.sources.render: (template, **values)
  condorbox.sources.tree: (source, target)
  condorbox.sources.archive: (files, shared_folders=...)
  condorbox.sources.Recipe: (dockerfile, files, shared_folders=...)
  condorbox.sources.Recipe.shared_folders: name
  condorbox.sources.Recipe.context: (self)
  condorbox.sources.Recipe.split: (self)
  condorbox.sources.Recipe.digest: (self)
