{{- range $name, $group := include "condorbox.groups" . | fromYaml }}
{{- if not $group.leaveAfterIdleSeconds }}
{{- $scaling := $group.autoscaling }}
{{- $before := lookup "apps/v1" "Deployment" $.Release.Namespace (printf "%s-worker-%s" (include "condorbox.name" $) $name) }}
{{- $startsEmpty := $before | empty | ternary (eq (int $scaling.minReplicas) 0) (dig "spec" "template" "spec" "schedulingGates" list $before | empty | not) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "condorbox.metadata" (list $ (print "worker-" $name) "worker") | nindent 2 }}
spec:
  {{- /* Left out under autoscaling, or an upgrade or a rollback would reset it. */}}
  {{- if not $scaling.enabled }}
  replicas: {{ int $group.replicas }}
  {{- end }}
  # No surge: there may be no spare GPU for an extra pod. A pod that is draining no longer counts.
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 50% } }
  selector:
    matchLabels:
      {{- include "condorbox.selector" (list $ "worker") | nindent 6 }}
      condorbox/group: {{ quote $name }}
  template:
    {{- include "condorbox.workerPod" (list $ $name $group) | nindent 4 }}
      {{- if and $scaling.enabled $startsEmpty (semverCompare ">=1.27.0-0" $.Capabilities.KubeVersion.Version) }}
      # With no replicas named, Kubernetes makes one. So no pod gets a node until the autoscaler wants it.
      schedulingGates: [{ name: condorbox/wanted }]
      {{- end }}
{{- end }}
{{- end }}
