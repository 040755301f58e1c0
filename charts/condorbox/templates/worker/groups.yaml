{{- range $name, $group := include "condorbox.groups" . | fromYaml }}
{{- $suffix := printf "worker-%s" $name }}
{{- $labels := dict "condorbox/group" $name }}
{{- $pod := dict "root" $ "role" "worker" "suffix" $suffix "values" $group "settings" dict "labels" $labels "grace" (add $group.drainSeconds 10) }}
---
{{ include "condorbox.configMap" (list $ $suffix "worker" $group.config) }}
---
{{- if $group.leaveAfterIdleSeconds }}
{{- /* A Deployment would restart a worker that left. A Job's pods cannot change, so each revision has its own. */}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "condorbox.metadata" (list $ (printf "%s-%d" $suffix $.Release.Revision) "worker") | nindent 2 }}
spec:
  parallelism: {{ int $group.replicas }}
  {{- $_ := set $pod "restartPolicy" "OnFailure" }}
{{- else }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "condorbox.metadata" (list $ $suffix "worker") | nindent 2 }}
spec:
  {{- /* Left out under autoscaling, so that an upgrade does not reset it. */}}
  {{- if not $group.autoscaling.enabled }}
  replicas: {{ int $group.replicas }}
  {{- end }}
  # No surge: there may be no spare GPU for an extra pod.
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 50% } }
  selector:
    matchLabels:
      {{- include "condorbox.selector" (list $ "worker") | nindent 6 }}
      {{- toYaml $labels | nindent 6 }}
{{- end }}
  template:
    {{- include "condorbox.pod" $pod | nindent 4 }}
{{- end }}
