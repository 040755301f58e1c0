{{- $limits := include "condorbox.limits" . }}
{{- if or (not .Values.externalPool.host) (include "condorbox.hasSubmit" .) }}
# The head and the submit node follow this file. It is in no pod's spec or checksum, so that a change replaces no pod.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "condorbox.metadata" (list . "limits" "limits") | nindent 2 }}
data:
  limits.json: {{ quote $limits }}
{{- end }}
