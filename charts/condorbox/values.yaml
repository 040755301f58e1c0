# values.schema.json describes every value, and docs/kubernetes.md shows them in use.

image:
  repository: "" # as given to build.py
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

existingSecret: ""
podSecurity: baseline

head:
  resources:
    requests: { cpu: 100m, memory: 128Mi }
  service:
    type: ClusterIP

submit:
  name: submit
  users: [user1] # each NAME or NAME:UID[:GID]
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  persistence:
    enabled: true
    size: 10Gi
  # A Service, <release>-clients, through which users' own pods and laptops submit with a token.
  listen:
    enabled: false
    service:
      type: ClusterIP

workers:
  default:
    replicas: 2

# Folders that jobs run in, as their owners. For example: { data: { claim: lab-data, mountPath: /data } }
shared: {}

metrics:
  enabled: false
  port: 9118

networkPolicy:
  enabled: false
  extraIngress: []

externalPool:
  host: ""
  secretKind: credentials
  ccb: true
