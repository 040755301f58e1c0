{{/* What the pods have in common. In each, $node is the values of the head, the submit node or a group. */}}

{{/* Where a pod runs, and with what rights to the cluster: (list $ $node) */}}
{{- define "condorbox.placement" -}}
# Always named, since Kubernetes keeps the last one when an upgrade names none.
serviceAccountName: {{ (last .).serviceAccountName | default "default" | quote }}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "runtimeClassName" }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Whose a pod is. With an fsGroup, Kubernetes would change every file of a shared folder: (list $ $node $writesShares) */}}
{{- define "condorbox.podSecurityContext" -}}
{{- $root := first . -}}
{{- $context := dict "seccompProfile" (dict "type" "RuntimeDefault") -}}
{{- if eq $root.Values.podSecurity "baseline" -}}
  {{- $_ := set $context "runAsUser" 0 -}}
{{- else -}}
  {{- $_ := set $context "runAsNonRoot" true -}}
{{- end -}}
{{- if eq $root.Values.podSecurity "restricted" -}}
  {{- $ids := rest (splitList ":" (first $root.Values.submit.users)) | default (list "40001") -}}
  {{- $gids := list -}}
  {{- range rest $ids | default $ids }}{{ $gids = append $gids (atoi .) }}{{ end -}}
  {{- $_ := merge $context (dict "runAsUser" (first $ids | atoi) "runAsGroup" (first $gids)) -}}
  {{- with rest $gids }}{{ $_ := set $context "supplementalGroups" . }}{{ end -}}
  {{- if not (last .) }}{{ $_ := merge $context (dict "fsGroup" (first $gids) "fsGroupChangePolicy" "OnRootMismatch") }}{{ end -}}
{{- end -}}
{{- range $key, $value := (index . 1).podSecurityContext }}{{ $_ := set $context $key $value }}{{ end -}}
{{ toYaml $context }}
{{- end }}

{{/* For a container that needs no account switching. */}}
{{- define "condorbox.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{- define "condorbox.nodeSecurityContext" -}}
{{- if eq .Values.podSecurity "baseline" -}}
capabilities: { drop: [NET_RAW, MKNOD] }
{{- else -}}
{{ include "condorbox.confined" . }}
{{- end -}}
{{- end }}

{{/* A short-lived container of our init image. */}}
{{- define "condorbox.helper" -}}
{{ include "condorbox.image" (list . "init") }}
securityContext: {{- include "condorbox.confined" . | nindent 2 }}
resources: {{ .Values.initResources | default (dict "requests" (dict "cpu" "20m" "memory" "32Mi") "limits" (dict "cpu" 1 "memory" "256Mi")) | toJson }}
{{- end }}

{{- define "condorbox.inject" -}}
- name: inject
  {{- include "condorbox.helper" . | nindent 2 }}
  volumeMounts:
    - { name: runtime, mountPath: /docker-init }
{{- end }}

{{/* The only container that sees the password: (list $ $node $arguments $moreVariables) */}}
{{- define "condorbox.credentials" -}}
{{- $env := last . -}}
{{- range (index . 1).env }}{{ if eq .name "POOL_DOMAIN" }}{{ $env = append $env . }}{{ end }}{{ end -}}
- name: credentials
  {{- include "condorbox.helper" (first .) | nindent 2 }}
  args: {{ append (index . 2) "/credentials" | toJson }}
  {{- with $env }}
  env: {{ toJson . }}
  {{- end }}
  {{- with (index . 1).envFrom }}
  envFrom: {{ toJson . }}
  {{- end }}
  volumeMounts:
    - { name: secret, mountPath: /run/secrets, readOnly: true }
    - { name: credentials, mountPath: /credentials }
{{- end }}

{{/* A node's env from our settings and the user's list, which wins: (list $ $node $settings) */}}
{{- define "condorbox.env" -}}
{{- $external := (first .).Values.externalPool -}}
{{- $node := index . 1 -}}
{{- $settings := deepCopy (last .) -}}
{{- if and $external.host $external.ccb -}}
  {{- $_ := set $settings "CCB_ADDRESS" $external.host -}}
{{- else if and $external.host (eq $external.secretKind "token") -}}
  {{- $_ := set $settings "CCB_ADDRESS" "none" -}}
{{- end -}}
{{- /* A CUDA base asks NVIDIA's runtime for all of a machine's GPUs, which are other pods'. */ -}}
{{- $_ := set $settings "NVIDIA_VISIBLE_DEVICES" "void" -}}
{{- range list ($node.resources).limits ($node.resources).requests }}{{ range $kind, $count := . -}}
  {{- if and (hasPrefix "nvidia.com/" $kind) (ne (toString $count) "0") }}{{ $_ := unset $settings "NVIDIA_VISIBLE_DEVICES" }}{{ end -}}
{{- end }}{{ end -}}
{{- /* A node keeps back a proxy's password that nobody has named. */ -}}
{{- $proxies := list -}}
{{- range $node.env }}{{ if hasSuffix "_proxy" (lower .name) }}{{ $proxies = append $proxies .name }}{{ end }}{{ end -}}
{{- with $proxies }}{{ $_ := set $settings "PUBLIC_VARIABLES" (join "," .) }}{{ end -}}
{{- $env := list -}}
{{- range $node.env -}}
  {{- $_ := unset $settings .name -}}
  {{- /* Kubernetes takes only text, and YAML makes a number of NUM_CPUS's 4. */ -}}
  {{- $isPlain := or (kindIs "string" .value) (kindIs "invalid" .value) -}}
  {{- $env = append $env ($isPlain | ternary . (dict "name" .name "value" (toJson .value))) -}}
{{- end -}}
{{- range $name, $value := $settings -}}
  {{- $env = append $env (kindIs "map" $value | ternary (dict "name" $name "valueFrom" $value) (dict "name" $name "value" (toString $value))) -}}
{{- end -}}
{{ toYaml $env }}
{{- end }}

{{- define "condorbox.probes" -}}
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
# A drained worker fails this. A node that is slow to answer has 20 s for each of two questions.
readinessProbe:
  exec: { command: [/opt/htcondor/bin/condorbox-node, ready] }
  periodSeconds: 10
  timeoutSeconds: 45
  failureThreshold: 1
{{- end }}

{{/* Every node's mounts. */}}
{{- define "condorbox.mounts" -}}
{{- $values := .Values -}}
- { name: state, mountPath: /var/lib/htcondor }
- { name: run, mountPath: /var/lib/htcondor/run }
- { name: config, mountPath: /etc/condor/config.d, readOnly: true }
{{- if $values.externalPool.host }}
- name: secret
  mountPath: {{ get (dict "credentials" "/run/secrets/condor" "password" "/run/secrets" "token" "/etc/condor/tokens-orig.d") $values.externalPool.secretKind }}
  readOnly: true
{{- else }}
- { name: credentials, mountPath: /run/secrets/condor, readOnly: true }
{{- end }}
{{- if ne $values.podSecurity "baseline" }}
- { name: tmp, mountPath: /tmp }
{{- end }}
{{- end }}

{{/* Every node's volumes, but for its state: (list $ $podSecurityContext "its ConfigMap's suffix") */}}
{{- define "condorbox.volumes" -}}
{{- $root := first . -}}
{{- $external := $root.Values.externalPool -}}
{{- $context := index . 1 -}}
# In memory, so that no key reaches a disk.
- { name: run, emptyDir: { medium: Memory, sizeLimit: 64Mi } }
- { name: credentials, emptyDir: { medium: Memory, sizeLimit: 1Mi } }
- name: secret
  secret:
    secretName: {{ include "condorbox.secret" $root | quote }}
    # 0400, or 0444 for a pod that is not root to read with no fsGroup.
    defaultMode: {{ and (not (empty $context.runAsNonRoot)) (not (hasKey $context "fsGroup")) | ternary 292 256 }}
    {{- if and $external.host (eq $external.secretKind "token") }}
    items: [{ key: token, path: token }]
    {{- end }}
- { name: config, configMap: { name: {{ include "condorbox.name" $root }}-{{ last . }} } }
{{- if ne $root.Values.podSecurity "baseline" }}
- { name: tmp, emptyDir: {} }
{{- end }}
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

{{/* A Kubernetes quantity as a whole number, rounded down. */}}
{{- define "condorbox.amount" -}}
{{- $units := dict "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "P" 1e15 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 "Pi" 1125899906842624 -}}
{{- $unit := regexFind "[a-zA-Z]+$" (toString .) -}}
{{ mulf (toString . | trimSuffix $unit | float64) (get $units $unit | default 1) | int64 }}
{{- end }}
