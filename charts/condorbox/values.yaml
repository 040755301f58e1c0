# Every value, with its default. values.schema.json refuses any other, and docs/kubernetes.md shows them in use.

# Our own images.
image:
  repository: "" # as given to build.py
  tag: "" # as given to build.py
  # Each of these, such as sha256:4f53..., takes the place of the tag for that image.
  digests: { head: "", submit: "", worker: "", init: "" }
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets, for every pod and every image

# A Secret with the key poolpasswd. Without it the chart makes one, once: no upgrade, rollback or uninstall touches it.
existingSecret: ""

# baseline:   nodes start as root, and each user and job has a uid.
# restricted: one user, and one uid that is not root, on a read-only root file system.
# platform:   as restricted, but the cluster assigns the uid, as OpenShift does.
# Choose before the first install: the queue's volume belongs to that uid.
podSecurity: baseline

fullnameOverride: "" # what the objects' names start with. Default: the release's name
nameOverride: "" # the label app.kubernetes.io/name. Default: condorbox
commonLabels: {} # for every object and pod

# The collector and the negotiator: HTCondor's central manager.
head:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
  # A volume claim, so that the record of who has had how much of the pool outlives the pod.
  persistence:
    enabled: false
    size: 1Gi
    existingClaim: ""
    # storageClass: fast (default: the cluster's)
  service:
    type: ClusterIP
    annotations: {}
    loadBalancerSourceRanges: []
    # Also, as in a Service: nodePort, loadBalancerClass and externalTrafficPolicy.

  # The submit node and each worker group take all of the rest too.
  config: "" # HTCondor config, which wins over ours
  env: [] # as in a container: any of docs/settings.md, and your own
  envFrom: [] # as in a container. Jobs see a worker's variables, less its PRIVATE_VARIABLES
  volumeMounts: [] # as in a container
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {} # each key replaces ours
  serviceAccountName: "" # an existing one. Its token is not mounted
  initContainers: [] # run after ours
  extraContainers: [] # run beside the node
  # As in a pod.
  volumes: []
  nodeSelector: {}
  affinity: {}
  tolerations: []
  topologySpreadConstraints: []
  priorityClassName: ""
  runtimeClassName: ""

# The job queue, and the users' homes.
submit:
  # enabled: true (default: true, unless externalPool.host is set)
  name: submit # the queue's
  users: [user1] # each NAME or NAME:UID[:GID...]
  image: "" # any image, into which the runtime is injected. Default: ours
  shmSize: 1Gi # of /dev/shm
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  # A volume claim for the queue and the homes. `helm uninstall` leaves it.
  persistence:
    enabled: true
    size: 10Gi
    existingClaim: ""
    # storageClass: fast (default: the cluster's)
  # A Service, <release>-clients, through which users' own pods and laptops submit with a token. Needs baseline.
  listen:
    enabled: false
    service: # as head.service
      type: ClusterIP

# The pages and the API, which the submit node serves. Needs baseline.
web:
  enabled: false
  # As head.service. <release>-web has the pages on port 8443, and notebooks on the next, as it has with a nodePort.
  # With an ingress or a url, and no tlsSecret, it speaks plain HTTP on 8080 and 8081 instead.
  service:
    type: ClusterIP
  tlsSecret: "" # a TLS Secret for the pod to serve. Default: a certificate that it makes, and keeps on its volume
  # Behind a proxy: where users reach the pages and notebooks, like https://pool.example.org. Default: the ingress's
  url: ""
  notebookUrl: ""
  ingress:
    enabled: false
    className: ""
    annotations: {} # each replaces ours, which let ingress-nginx pass large uploads and long waits
    host: "" # for the pages
    notebookHost: "" # another, so that a notebook's scripts cannot use a visitor's session
    tlsSecret: "" # for both hosts. Default: the ingress controller's own certificate
  # Take the user's name from a proxy that signs users in, such as oauth2-proxy.
  trustedProxy:
    enabled: false
    existingSecret: "" # a Secret with the key secret, which the proxy sends in the header X-Proxy-Secret
    userHeader: X-Forwarded-User

# Groups of like workers. A name has at most 15 characters. Set a group to null to remove it.
# Any other group has the defaults that this one shows, but one replica.
workers:
  default:
    replicas: 2 # not used under autoscaling
    image: "" # any image, into which the runtime is injected. Default: ours
    # A worker offers its limits, and where there is only a request, that. GPUs go under limits, as nvidia.com/gpu.
    # Default: { requests: { cpu: 250m, memory: 512Mi }, limits: { cpu: 1, memory: 2Gi } }
    resources: {}
    shmSize: 1Gi # of /dev/shm
    drainSeconds: 600 # how long a worker that is replaced or evicted lets its jobs finish
    autoscaling:
      enabled: false
      minReplicas: 0
      maxReplicas: 10 # with the workers on users' images
      idleSeconds: 300 # how long an idle worker stays
      images: [] # patterns, such as registry.example.org/lab/*, of the images that jobs may have a worker on
      imagePullPolicy: IfNotPresent # for those. With Always, a new worker sees a tag that has moved
    ownerOnly: "" # the one user whose jobs it takes
    # leaveAfterIdleSeconds: 1200 (default: never) runs the group as a Job, whose workers end for good when idle

# A ReadWriteMany claim for the users' homes, so that ~ is the same folder in a shell and in a job. The submit node
# moves there the homes that it has, and needs the claim from then on. Workers on users' images do not mount it.
homes:
  claim: ""

# Folders that jobs run in, as their owners. Set one to null to remove it. For example:
#   data: { claim: lab-data, mountPath: /data, readOnly: false }
shared: {}

# What users may run. A change replaces no pod and stops no job, and `none` lifts a limit.
limits:
  # maxTime: 12h (default: none) is the longest that any job may run
  # For each of submit.users: the most CPUs and GPUs in use at once, and a weight from 0.01 to 100 (default: 1)
  # for their share of a full pool. For example:
  #   ann: { cpus: 4, gpus: 0, weight: 2 }
  users: {}

# A container beside the head. It runs when a group autoscales, or for either kind of `disruption`.
autoscaler:
  resources: {} # default: { requests: { cpu: 50m, memory: 128Mi } }, and the head's limits
  # false if you may make no Role. An admin then binds one to its service account, and Helm 4's hook is left out.
  createRole: true

# What the cluster is told of busy workers. With no autoscaler, every worker's annotations say that it is busy.
disruption:
  markBusy: false # run the autoscaler even if no group scales, so that idle workers are marked as such
  budget: false # refuse to evict a busy worker. A node's drain then waits for as long as that has jobs

# For the init containers and `helm test`.
# Default: { requests: { cpu: 20m, memory: 32Mi }, limits: { cpu: 1, memory: 256Mi } }
initResources: {}

# Prometheus metrics, at the Service <release>-metrics.
metrics:
  enabled: false
  port: 9118 # the autoscaler's own are on the next
  # For the Prometheus Operator. The labels are those that it selects by.
  serviceMonitor: { enabled: false, interval: 30s, labels: {} }
  alerts: { enabled: false, labels: {} } # the rules of files/alerts.yaml

# Which other pods may connect to this release's. By default they reach only the ports that ask for a credential, and
# the metrics: not those of jobs, such as MPI's and PyTorch's.
networkPolicy:
  # enabled: true also closes HTCondor's own port to them. false makes no policy, and leaves every port open.
  extraIngress: []

# Join a pool whose head is elsewhere.
externalPool:
  host: "" # that head, as host[:port]. With it, the release has no head
  secretKind: credentials # what existingSecret holds: credentials, password or token
  ccb: true # be reached through that head, with no inbound port

valuesVersion: 2 # not for you to set: it tells the chart which release's defaults it was given
