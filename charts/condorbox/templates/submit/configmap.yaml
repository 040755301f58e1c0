{{- if include "condorbox.hasSubmit" . }}
{{- include "condorbox.configMap" (list . "submit" "submit" .Values.submit.config) }}
---
# Not in the pod's spec, so that a change of users does not replace the pod.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "condorbox.metadata" (list . "users" "submit") | nindent 2 }}
data:
  users: {{ join "," .Values.submit.users | quote }}
{{- end }}
