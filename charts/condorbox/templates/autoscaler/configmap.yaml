{{- with include "condorbox.autoscaling" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "condorbox.metadata" (list $ "autoscaler" "autoscaler") | nindent 2 }}
data:
  groups.json: {{ quote . }}
{{- end }}
