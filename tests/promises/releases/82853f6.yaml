# What the user docs of commit 82853f6 show. It is a record of that release: never edit it to make a test pass.

# The host's. build.py takes what `build` does.
commands:
  "--version": [flag, optional]
  "-h": [flag, optional]
  "--help": [flag, optional]
  build --base: [value, optional]
  build --role: [value, repeatable, optional, init, head, submit, worker-gpu, mini]
  build --platform: [value, optional, linux/amd64, linux/arm64]
  build --runtime: [value, optional]
  build --repository: [value, optional]
  build --tag: [value, optional]
  build --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  build --refresh: [flag, optional]
  build --any-htcondor: [flag, optional]
  build --push: [flag, optional]
  build --dry-run: [flag, optional]
  build --version: [flag, optional]
  build -h: [flag, optional]
  build --help: [flag, optional]
  up --base: [value, optional]
  up --workers: [value, optional]
  up --name: [value, optional]
  up --share: [value, repeatable, optional]
  up --cpus: [value, optional]
  up --memory: [value, optional]
  up --env: [value, repeatable, optional]
  up --config: [value, repeatable, optional]
  up --gpus: [flag, optional]
  up --runtime: [value, optional]
  up --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  up --user: [value, repeatable, optional]
  up --metrics: [value, optional]
  up --listen: [value, optional]
  up --no-listen: [flag, optional]
  up --new-secret: [flag, optional]
  up --internal: [flag, optional]
  up --reset: [flag, optional]
  up -h: [flag, optional]
  up --help: [flag, optional]
  client ARGUMENT: [value]
  client --name: [value, optional]
  client --user: [value, optional]
  client --lifetime: [value, optional]
  client --address: [value, optional]
  client -h: [flag, optional]
  client --help: [flag, optional]
  revoke ARGUMENT: [value]
  revoke --name: [value, optional]
  revoke -h: [flag, optional]
  revoke --help: [flag, optional]
  invite ARGUMENT: [value]
  invite --name: [value, optional]
  invite --address: [value, optional]
  invite -h: [flag, optional]
  invite --help: [flag, optional]
  join ARGUMENT: [value]
  join --base: [value, optional]
  join --workers: [value, optional]
  join --name: [value, optional]
  join --share: [value, repeatable, optional]
  join --cpus: [value, optional]
  join --memory: [value, optional]
  join --env: [value, repeatable, optional]
  join --config: [value, repeatable, optional]
  join --gpus: [flag, optional]
  join --runtime: [value, optional]
  join --debian-from: [value, optional, auto, registry, mirror, $CONDORBOX_DEBIAN_FROM]
  join -h: [flag, optional]
  join --help: [flag, optional]
  status --name: [value, optional]
  status --json: [flag, optional]
  status --watch: [flag, optional]
  status -h: [flag, optional]
  status --help: [flag, optional]
  shell --name: [value, optional]
  shell --user: [value, optional]
  shell ARGUMENT: [value, repeatable, optional]
  shell -h: [flag, optional]
  shell --help: [flag, optional]
  logs --name: [value, optional]
  logs ARGUMENT: [value, optional]
  logs --follow: [flag, optional]
  logs -f: [flag, optional]
  logs -h: [flag, optional]
  logs --help: [flag, optional]
  doctor --name: [value, optional]
  doctor ARGUMENT: [value, optional]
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
compose variables: [CONDORBOX_REPOSITORY, CONDORBOX_TAG, CONDORBOX_PASSWORD_FILE, CONDORBOX_SHARE, CONDORBOX_USER]

# Those of condorbox-node.
node commands:
  head: []
  submit: ['[HEAD]']
  worker: ['[HEAD]']
  mini: []
  minicondor: []
  master: ['[OPTION', '...]']
  check: [ROLE]
  inject: ['[DIR]']
  credentials: [ROLE, DIR]
  pod-token: [UID, DIR]
  users: []
  token: [USER, '[']
  revoke: [USER]
  client-config: [ADDRESS]
  invitation: []
  ready: []
  alive: []
  doctor: ['[JOB]']
  gone: [HOST, '...']
  shell: ['[COMMAND', '...]']
  selftest: []
  forward: [HOST]
  autoscale: [FILE]
  kube-selftest: [POD]

# A node's, each with its default where that is a fixed value.
variables:
  CONDOR_HOST: []
  POOL_PASSWORD_FILE: []
  POOL_OLD_PASSWORD_FILE: []
  POOL_CREDENTIALS_DIR: []
  POOL_INVITATION_DIR: []
  POOL_AUTH: [both]
  POOL_DOMAIN: []
  NUM_CPUS: []
  MEMORY: []
  RESERVED_DISK: ['0']
  WORKER_SLOTS: [partitionable]
  SUBMIT_USER: [user1]
  SUBMIT_USER_FILE: []
  SHARED_DIRS: []
  SUBMIT_NAME: [submit]
  DEDICATED_SCHEDULER: [submit]
  OS_IMAGE: []
  IMAGE_JOBS_ONLY: ['no']
  PRIVATE_VARIABLES: []
  DRAIN_SECONDS: ['5']
  JOB_LEASE_SECONDS: ['480']
  CONDOR_PORT: ['9618']
  POOL_LISTEN_PORT: []
  METRICS_PORT: []
  PODS_SERVICE: []
  CCB_ADDRESS: []
  OWNER_ONLY: []
  HTCONDOR_AUTO_SHUTDOWN: ['0']
  CONDOR_SERVICE_HOST: []
  USE_POOL_PASSWORD: []
  NODE_DOMAIN: []
  HTCONDOR_USER: [condor]
  SLOT_USER: []
  SLURM_CPUS_ON_NODE: []
  SLURM_MEM_PER_NODE: []
  SLURM_MEM_PER_CPU: []
  SLURM_JOB_END_TIME: []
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
  minicondor:
    Entrypoint: [/opt/htcondor/bin/condorbox-node]
    Env: [PATH, CONDORBOX_ROLE, CONDORBOX_BASE, CONDOR_CONFIG]
    ExposedPorts: [9618/tcp]

# In a running node.
paths offered:
  - /start.sh
  - /etc/condor/condor_config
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
  - /opt/htcondor/bin/condor_ssh_to_job
  - /opt/htcondor/bin/condor_status
  - /opt/htcondor/bin/condor_store_cred
  - /opt/htcondor/bin/condor_submit
  - /opt/htcondor/bin/condor_submit_dag
  - /opt/htcondor/bin/condor_suspend
  - /opt/htcondor/bin/condor_tail
  - /opt/htcondor/bin/condor_token_create
  - /opt/htcondor/bin/condor_token_list
  - /opt/htcondor/bin/condor_torchrun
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

# With their types or choices. * is any name.
chart values:
  global: [object]
  enabled: [boolean]
  fullnameOverride: [string]
  nameOverride: [string]
  commonLabels: [object]
  "commonLabels.*": [string, number, boolean]
  image: [object]
  image.repository: [string]
  image.tag: [string, integer]
  image.pullPolicy: [Always, IfNotPresent, Never]
  image.pullSecrets: [array]
  image.digests: [object]
  image.digests.head: [string]
  image.digests.submit: [string]
  image.digests.worker: [string]
  image.digests.init: [string]
  existingSecret: [string]
  podSecurity: [baseline, restricted, platform]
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
  "head.podAnnotations.*": [string]
  head.env: [array]
  head.volumes: [array]
  head.volumeMounts: [array]
  head.config: [string]
  head.service: [object]
  head.service.type: [ClusterIP, NodePort, LoadBalancer]
  head.service.annotations: [object]
  head.service.loadBalancerSourceRanges: [array]
  head.service.loadBalancerClass: [string]
  head.service.externalTrafficPolicy: [Cluster, Local]
  head.service.nodePort: [integer]
  head.envFrom: [array]
  head.podLabels: [object]
  "head.podLabels.*": [string, number, boolean]
  head.podSecurityContext: [object]
  head.serviceAccountName: [string]
  head.initContainers: [array]
  head.extraContainers: [array]
  head.topologySpreadConstraints: [array]
  head.persistence: [object]
  head.persistence.enabled: [boolean]
  head.persistence.size: [string]
  head.persistence.storageClass: [string]
  head.persistence.existingClaim: [string]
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
  "submit.podAnnotations.*": [string]
  submit.env: [array]
  submit.volumes: [array]
  submit.volumeMounts: [array]
  submit.config: [string]
  submit.image: [string]
  submit.shmSize: [string]
  submit.enabled: [boolean]
  submit.name: [string]
  submit.users: [array]
  submit.listen: [object]
  submit.listen.enabled: [boolean]
  submit.listen.service: [object]
  submit.listen.service.type: [ClusterIP, NodePort, LoadBalancer]
  submit.listen.service.annotations: [object]
  submit.listen.service.loadBalancerSourceRanges: [array]
  submit.listen.service.loadBalancerClass: [string]
  submit.listen.service.externalTrafficPolicy: [Cluster, Local]
  submit.listen.service.nodePort: [integer]
  submit.persistence: [object]
  submit.persistence.enabled: [boolean]
  submit.persistence.size: [string]
  submit.persistence.storageClass: [string]
  submit.persistence.existingClaim: [string]
  submit.envFrom: [array]
  submit.podLabels: [object]
  "submit.podLabels.*": [string, number, boolean]
  submit.podSecurityContext: [object]
  submit.serviceAccountName: [string]
  submit.initContainers: [array]
  submit.extraContainers: [array]
  submit.topologySpreadConstraints: [array]
  workers: [object]
  "workers.*": [object, 'null']
  "workers.*.resources": [object]
  "workers.*.resources.requests": [object]
  "workers.*.resources.limits": [object]
  "workers.*.resources.claims": [array]
  "workers.*.nodeSelector": [object]
  "workers.*.affinity": [object]
  "workers.*.tolerations": [array]
  "workers.*.priorityClassName": [string]
  "workers.*.runtimeClassName": [string]
  "workers.*.podAnnotations": [object]
  "workers.*.podAnnotations.*": [string]
  "workers.*.env": [array]
  "workers.*.volumes": [array]
  "workers.*.volumeMounts": [array]
  "workers.*.config": [string]
  "workers.*.image": [string]
  "workers.*.shmSize": [string]
  "workers.*.replicas": [integer]
  "workers.*.drainSeconds": [integer]
  "workers.*.ownerOnly": [string]
  "workers.*.leaveAfterIdleSeconds": [integer]
  "workers.*.autoscaling": [object]
  "workers.*.autoscaling.enabled": [boolean]
  "workers.*.autoscaling.minReplicas": [integer]
  "workers.*.autoscaling.maxReplicas": [integer]
  "workers.*.autoscaling.idleSeconds": [integer]
  "workers.*.autoscaling.images": [array]
  "workers.*.autoscaling.imagePullPolicy": [Always, IfNotPresent, Never]
  "workers.*.envFrom": [array]
  "workers.*.podLabels": [object]
  "workers.*.podLabels.*": [string, number, boolean]
  "workers.*.podSecurityContext": [object]
  "workers.*.serviceAccountName": [string]
  "workers.*.initContainers": [array]
  "workers.*.extraContainers": [array]
  "workers.*.topologySpreadConstraints": [array]
  shared: [object]
  "shared.*": [object, 'null']
  "shared.*.claim": [string]
  "shared.*.mountPath": [string]
  "shared.*.readOnly": [boolean]
  metrics: [object]
  metrics.enabled: [boolean]
  metrics.port: [integer]
  metrics.serviceMonitor: [object]
  metrics.serviceMonitor.enabled: [boolean]
  metrics.serviceMonitor.interval: [string]
  metrics.serviceMonitor.labels: [object]
  "metrics.serviceMonitor.labels.*": [string, number, boolean]
  metrics.alerts: [object]
  metrics.alerts.enabled: [boolean]
  metrics.alerts.labels: [object]
  "metrics.alerts.labels.*": [string, number, boolean]
  networkPolicy: [object]
  networkPolicy.enabled: [boolean]
  networkPolicy.extraIngress: [array]
  externalPool: [object]
  externalPool.host: [string]
  externalPool.secretKind: [credentials, password, token]
  externalPool.ccb: [boolean]
  autoscaler: [object]
  autoscaler.resources: [object]
  autoscaler.resources.requests: [object]
  autoscaler.resources.limits: [object]
  autoscaler.resources.claims: [array]
  autoscaler.createRole: [boolean]
  disruption: [object]
  disruption.markBusy: [boolean]
  disruption.budget: [boolean]
  initResources: [object]
  initResources.requests: [object]
  initResources.limits: [object]
  initResources.claims: [array]
