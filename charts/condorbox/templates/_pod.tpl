{{/* For containers that need no account switching, whatever podSecurity says. */}}
{{- define "condorbox.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{/* (dict "Values" .Values "keepsModes" $bool) */}}
{{- define "condorbox.podBasics" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext:
  seccompProfile: { type: RuntimeDefault }
  {{- if eq .Values.podSecurity "restricted" }}
  runAsNonRoot: true
  {{- $ids := include "condorbox.ids" . | fromYaml }}
  runAsUser: {{ $ids.uid }}
  runAsGroup: {{ $ids.gid }}
  {{- if not .keepsModes }}
  fsGroup: {{ $ids.gid }}
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
  {{- else }}
  runAsUser: 0
  {{- end }}
{{- end }}

{{- define "condorbox.small" -}}
requests: { cpu: 20m, memory: 32Mi }
limits: { cpu: 1, memory: 256Mi }
{{- end }}

{{/* A ConfigMap for a node's extra config: (list $ "name-suffix" "component" $config) */}}
{{- define "condorbox.configMap" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "condorbox.metadata" (initial .) | nindent 2 }}
data:
  50-chart.conf: {{ printf "%s\n" (last . | default "") | quote }}
{{- end }}

{{/*
The pod template of any node. It takes a dict:
  root, role, values (that node's), suffix (of its ConfigMap's name), settings (variables),
  and optionally labels, grace, claim (an existing one's name, or true if a template provides it) and restartPolicy.
*/}}
{{- define "condorbox.pod" -}}
{{- $root := .root -}}
{{- $values := .values -}}
{{- $name := include "condorbox.name" $root -}}
{{- $external := $root.Values.externalPool -}}
{{- $restricted := eq $root.Values.podSecurity "restricted" -}}
{{- $autoscaling := and (eq .role "head") (include "condorbox.autoscaling" $root) -}}
{{- $settings := .settings -}}
{{- $shared := eq .role "head" | ternary dict (include "condorbox.shared" $root | fromYaml) -}}
{{- /* With an fsGroup, Kubernetes would change the group and the mode of every file in a shared folder. */ -}}
{{- $keepsModes := false -}}
{{- range $shared }}{{ $keepsModes = or $keepsModes (and $restricted (not .readOnly)) }}{{ end -}}
{{- if and $external.host $external.ccb }}{{ $_ := set $settings "CCB_ADDRESS" $external.host }}{{ end -}}
{{- /* A CUDA base asks NVIDIA's runtime for all of a machine's GPUs, which are other pods'. */ -}}
{{- $resources := $values.resources | default dict -}}
{{- $hasGpus := false -}}
{{- range list $resources.limits $resources.requests }}{{ range $kind, $count := . -}}
{{- $hasGpus = or $hasGpus (and (hasPrefix "nvidia.com/" $kind) (ne (toString $count) "0")) -}}
{{- end }}{{ end -}}
{{- if not $hasGpus }}{{ $_ := set $settings "NVIDIA_VISIBLE_DEVICES" "void" }}{{ end -}}
{{- if and $external.host (not $root.Values.existingSecret) }}{{ fail "externalPool.host needs existingSecret" }}{{ end -}}
metadata:
  labels:
    {{- include "condorbox.selector" (list $root .role) | nindent 4 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    kubectl.kubernetes.io/default-container: {{ .role }}
    checksum/config: {{ list $values.config $autoscaling | toJson | sha256sum }}
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- include "condorbox.podBasics" (dict "Values" $root.Values "keepsModes" $keepsModes) | nindent 2 }}
  terminationGracePeriodSeconds: {{ .grace | default 15 }}
  {{- with .restartPolicy }}
  restartPolicy: {{ . }}
  {{- end }}
  {{- with pick $values "nodeSelector" "affinity" "tolerations" "priorityClassName" "runtimeClassName" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if $autoscaling }}
  serviceAccountName: {{ $name }}-autoscaler
  {{- end }}
  {{- if or $values.image (not $external.host) }}
  initContainers:
  {{- end }}
    {{- if $values.image }}
    - name: inject
      image: {{ include "condorbox.image" (list $root "init") }}
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      securityContext: {{- include "condorbox.confined" . | nindent 8 }}
      resources: {{- include "condorbox.small" . | nindent 8 }}
      volumeMounts:
        - { name: runtime, mountPath: /docker-init }
    {{- end }}
    {{- if not $external.host }}
    # Only this container sees the password.
    - name: credentials
      image: {{ include "condorbox.image" (list $root "init") }}
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      args: [credentials, {{ .role }}, /credentials]
      {{- range $values.env }}{{ if eq .name "POOL_DOMAIN" }}
      env: [{{ toJson . }}]
      {{- end }}{{ end }}
      securityContext: {{- include "condorbox.confined" . | nindent 8 }}
      resources: {{- include "condorbox.small" . | nindent 8 }}
      volumeMounts:
        - { name: secret, mountPath: /run/secrets, readOnly: true }
        - { name: credentials, mountPath: /credentials }
    {{- end }}
  containers:
    - name: {{ .role }}
      {{- if $values.image }}
      image: {{ quote $values.image }}
      {{- else }}
      image: {{ include "condorbox.image" (list $root (eq .role "worker" | ternary "worker-gpu" .role)) }}
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      {{- end }}
      command: [/opt/htcondor/bin/condorbox-node, {{ .role }}]
      {{- if ne .role "head" }}
      args: [{{ $external.host | default (printf "%s-head" $name) | quote }}]
      {{- end }}
      env: {{- include "condorbox.env" (list $settings $values.env) | nindent 8 }}
      ports:
        - { name: htcondor, containerPort: 9618 }
        {{- with $settings.METRICS_PORT }}
        - { name: metrics, containerPort: {{ . }} }
        {{- end }}
        {{- with $settings.POOL_LISTEN_PORT }}
        - { name: clients, containerPort: {{ . }} }
        {{- end }}
      resources: {{- toYaml $values.resources | nindent 8 }}
      securityContext:
        {{- if $restricted }}
        {{- include "condorbox.confined" . | nindent 8 }}
        {{- else }}
        capabilities: { drop: [NET_RAW, MKNOD] }
        {{- end }}
      # `alive` asks only this node, so a head outage restarts nothing else.
      startupProbe:
        exec: { command: [/opt/htcondor/bin/condorbox-node, alive] }
        periodSeconds: 2
        timeoutSeconds: 25
        failureThreshold: 150
      livenessProbe:
        exec: { command: [/opt/htcondor/bin/condorbox-node, alive] }
        periodSeconds: 60
        timeoutSeconds: 25
        failureThreshold: 5
      # The autoscaler counts on a drained worker failing this within 15 s. Only a node that is slow to answer
      # takes longer to judge: 20 s for each of two questions.
      readinessProbe:
        exec: { command: [/opt/htcondor/bin/condorbox-node, ready] }
        periodSeconds: 10
        timeoutSeconds: 45
        failureThreshold: 1
      volumeMounts:
        - { name: state, mountPath: /var/lib/htcondor }
        - { name: run, mountPath: /var/lib/htcondor/run }
        - { name: config, mountPath: /etc/condor/config.d, readOnly: true }
        {{- if not $external.host }}
        - { name: credentials, mountPath: /run/secrets/condor, readOnly: true }
        {{- else }}
        - name: secret
          mountPath: {{ get (dict "credentials" "/run/secrets/condor" "password" "/run/secrets" "token" "/etc/condor/tokens-orig.d") $external.secretKind }}
          readOnly: true
        {{- end }}
        {{- if $values.image }}
        - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
        {{- end }}
        {{- if ne .role "head" }}
        - { name: shm, mountPath: /dev/shm }
        {{- end }}
        {{- if $restricted }}
        - { name: tmp, mountPath: /tmp }
        {{- end }}
        {{- range $key, $share := $shared }}
        - { name: shared-{{ $key }}, mountPath: {{ quote $share.mountPath }}, readOnly: {{ $share.readOnly | default false }} }
        {{- end }}
        {{- with $values.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- if $autoscaling }}
    # Only this container sees the service account's token.
    - name: autoscaler
      image: {{ include "condorbox.image" (list $root "head") }}
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      args: [autoscale, /etc/condorbox/groups.json]
      securityContext:
        {{- if $restricted }}
        {{- include "condorbox.confined" . | nindent 8 }}
        {{- else }}
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL], add: [SETUID, SETGID] }
        {{- end }}
      resources:
        requests: { cpu: 50m, memory: 128Mi }
      volumeMounts:
        - { name: run, mountPath: /var/lib/htcondor/run }
        - { name: config, mountPath: /etc/condor/config.d, readOnly: true }
        - { name: groups, mountPath: /etc/condorbox, readOnly: true }
        - { name: api, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
    {{- end }}
  volumes:
    {{- if kindIs "string" .claim }}
    - { name: state, persistentVolumeClaim: { claimName: {{ quote .claim }} } }
    {{- else if not .claim }}
    - { name: state, emptyDir: {} }
    {{- end }}
    # In memory, so that no key reaches a disk.
    - { name: run, emptyDir: { medium: Memory, sizeLimit: 64Mi } }
    - { name: credentials, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
    - name: secret
      secret:
        secretName: {{ include "condorbox.secret" $root | quote }}
        defaultMode: {{ $keepsModes | ternary 292 256 }} # 0400, or 0444 for a pod's one uid to read with no fsGroup
        {{- if and $external.host (eq $external.secretKind "token") }}
        items: [{ key: token, path: token }]
        {{- end }}
    - { name: config, configMap: { name: {{ $name }}-{{ .suffix }} } }
    {{- if $values.image }}
    - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
    {{- end }}
    {{- if ne .role "head" }}
    - { name: shm, emptyDir: { medium: Memory, sizeLimit: {{ $values.shmSize | default "1Gi" | quote }} } }
    {{- end }}
    {{- if $restricted }}
    - { name: tmp, emptyDir: {} }
    {{- end }}
    {{- if $autoscaling }}
    - { name: groups, configMap: { name: {{ $name }}-autoscaler } }
    - name: api
      projected:
        sources:
          - serviceAccountToken: { path: token }
          - configMap: { name: kube-root-ca.crt, items: [{ key: ca.crt, path: ca.crt }] }
          - downwardAPI: { items: [{ path: namespace, fieldRef: { fieldPath: metadata.namespace } }] }
    {{- end }}
    {{- range $key, $share := $shared }}
    - name: shared-{{ $key }}
      persistentVolumeClaim: { claimName: {{ quote $share.claim }}, readOnly: {{ $share.readOnly | default false }} }
    {{- end }}
    {{- with $values.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* A service account that may do just this: (list $ "name" $rules $annotations) */}}
{{- define "condorbox.access" -}}
{{- $root := first . -}}
{{- $who := index . 1 -}}
{{- $name := printf "%s-%s" (include "condorbox.name" $root) $who -}}
{{- $bodies := dict
  "ServiceAccount" (dict "apiVersion" "v1" "automountServiceAccountToken" false)
  "Role" (dict "apiVersion" "rbac.authorization.k8s.io/v1" "rules" (index . 2))
  "RoleBinding" (dict "apiVersion" "rbac.authorization.k8s.io/v1"
    "roleRef" (dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Role" "name" $name)
    "subjects" (list (dict "kind" "ServiceAccount" "name" $name "namespace" $root.Release.Namespace))) -}}
{{- $annotations := last . -}}
{{- range $kind, $body := $bodies }}
---
kind: {{ $kind }}
metadata:
  {{- include "condorbox.metadata" (list $root $who $who) | nindent 2 }}
  annotations: {{ toJson $annotations }}
{{ toYaml $body }}
{{- end }}
{{- end }}
