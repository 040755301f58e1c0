{{- range $name, $group := include "condorbox.groups" . | fromYaml }}
{{- if $group.leaveAfterIdleSeconds }}
---
# A Deployment would restart a worker that left. A Job's pods cannot change, so each revision has its own.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "condorbox.metadata" (list $ (printf "worker-%s-%d" $name $.Release.Revision) "worker") | nindent 2 }}
spec:
  parallelism: {{ int $group.replicas }}
  template:
    {{- include "condorbox.workerPod" (list $ $name $group) | nindent 4 }}
      restartPolicy: OnFailure
{{- end }}
{{- end }}
