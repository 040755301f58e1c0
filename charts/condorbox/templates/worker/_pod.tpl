{{/* A worker's pod, for a Deployment or a Job: (list $ "group's name" $group) */}}
{{- define "condorbox.workerPod" -}}
{{- $root := first . -}}
{{- $group := last . -}}
{{- $external := $root.Values.externalPool.host -}}
{{- $context := include "condorbox.podSecurityContext" (list $root $group (include "condorbox.writesShares" $root)) | fromYaml -}}
metadata:
  {{- include "condorbox.workerMetadata" . | nindent 2 }}
spec:
  {{- include "condorbox.placement" (list $root $group) | nindent 2 }}
  securityContext: {{ toJson $context }}
  terminationGracePeriodSeconds: {{ add $group.drainSeconds 10 }}
  initContainers:
    {{- if $group.image }}{{ include "condorbox.inject" $root | nindent 4 }}{{ end }}
    {{- if not $external }}{{ include "condorbox.credentials" (list $root $group (list "credentials" "worker") list) | nindent 4 }}{{ end }}
    {{- with $group.initContainers }}{{ toYaml . | nindent 4 }}{{ end }}
  containers:
    - name: worker
      {{- if $group.image }}
      image: {{ quote $group.image }}
      {{- else }}
      {{- include "condorbox.image" (list $root "worker") | nindent 6 }}
      {{- end }}
      command: [/opt/htcondor/bin/condorbox-node, worker]
      args: [{{ $external | default (print (include "condorbox.name" $root) "-head") | quote }}]
      env: {{- toYaml $group.env | nindent 8 }}
      {{- with $group.envFrom }}
      envFrom: {{ toJson . }}
      {{- end }}
      ports:
        - { name: htcondor, containerPort: 9618 }
      resources: {{ toJson $group.resources }}
      securityContext: {{- include "condorbox.nodeSecurityContext" $root | nindent 8 }}
      {{- include "condorbox.probes" . | nindent 6 }}
      volumeMounts:
        {{- include "condorbox.mounts" $root | nindent 8 }}
        - { name: shm, mountPath: /dev/shm }
        {{- if $group.image }}
        - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
        {{- end }}
        {{- include "condorbox.homesMount" $root | nindent 8 }}
        {{- include "condorbox.sharedMounts" $root | nindent 8 }}
        {{- with $group.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- with $group.extraContainers }}{{ toYaml . | nindent 4 }}{{ end }}
  volumes:
    - { name: state, emptyDir: {} }
    {{- include "condorbox.volumes" (list $root $context (print "worker-" (index . 1))) | nindent 4 }}
    - { name: shm, emptyDir: { medium: Memory, sizeLimit: {{ quote $group.shmSize }} } }
    {{- if $group.image }}
    - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
    {{- end }}
    {{- include "condorbox.homesVolume" $root | nindent 4 }}
    {{- include "condorbox.sharedVolumes" $root | nindent 4 }}
    {{- with $group.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* A worker counts as busy, to whatever removes nodes, until the autoscaler says that it is not. */}}
{{- define "condorbox.workerMetadata" -}}
{{- $group := last . -}}
{{- $busy := dict "cluster-autoscaler.kubernetes.io/safe-to-evict" "false" "karpenter.sh/do-not-disrupt" "true" -}}
labels: {{- include "condorbox.labels" (list (first .) "worker" (dict "condorbox/group" (index . 1)) $group.podLabels) | nindent 2 }}
annotations:
  kubectl.kubernetes.io/default-container: worker
  checksum/config: {{ sha256sum $group.config }}
  {{- mergeOverwrite $busy ($group.podAnnotations | default dict) | toYaml | nindent 2 }}
{{- end }}
