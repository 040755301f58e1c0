# The defaults. The manual's page docs/reference/chart.md says what each value means, and also lists the values that have
# no default. The meanings are written in values.schema.json, beside this file, which refuses any other key.

image:
  repository: ""
  tag: ""
  digests: { head: "", submit: "", worker: "", init: "" }
  pullPolicy: IfNotPresent
  pullSecrets: []

existingSecret: ""

podSecurity: baseline

fullnameOverride: ""
nameOverride: ""
commonLabels: {}

head:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
  persistence:
    enabled: false
    size: 1Gi
    existingClaim: ""
  service:
    type: ClusterIP
    annotations: {}
    loadBalancerSourceRanges: []
  config: ""
  env: []
  envFrom: []
  volumeMounts: []
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}
  serviceAccountName: ""
  initContainers: []
  extraContainers: []
  volumes: []
  nodeSelector: {}
  affinity: {}
  tolerations: []
  topologySpreadConstraints: []
  priorityClassName: ""
  runtimeClassName: ""

submit:
  name: submit
  users: [user1]
  image: ""
  shmSize: 1Gi
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  persistence:
    enabled: true
    size: 10Gi
    existingClaim: ""
  listen:
    enabled: false
    service:
      type: ClusterIP

web:
  enabled: false
  service:
    type: ClusterIP
  tlsSecret: ""
  url: ""
  notebookUrl: ""
  ingress:
    enabled: false
    className: ""
    annotations: {}
    host: ""
    notebookHost: ""
    tlsSecret: ""
  trustedProxy:
    enabled: false
    existingSecret: ""
    userHeader: X-Forwarded-User

workers:
  default:
    replicas: 2
    image: ""
    resources: {}
    shmSize: 1Gi
    drainSeconds: 600
    autoscaling:
      enabled: false
      minReplicas: 0
      maxReplicas: 10
      idleSeconds: 300
      images: []
      imagePullPolicy: IfNotPresent
    ownerOnly: ""

homes:
  claim: ""

shared: {}

limits:
  users: {}

autoscaler:
  resources: {}
  createRole: true

disruption:
  markBusy: false
  budget: false

initResources: {}

metrics:
  enabled: false
  port: 9118
  serviceMonitor: { enabled: false, interval: 30s, labels: {} }
  alerts: { enabled: false, labels: {} }

networkPolicy:
  extraIngress: []

externalPool:
  host: ""
  secretKind: credentials
  ccb: true

valuesVersion: 2
