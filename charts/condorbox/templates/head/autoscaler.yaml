{{- with include "condorbox.autoscaling" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "condorbox.metadata" (list $ "autoscaler" "autoscaler") | nindent 2 }}
data:
  groups.json: {{ quote . }}
{{- $scaled := list }}
{{- range fromJsonArray . }}{{ if .autoscaling.enabled }}{{ $scaled = append $scaled .deployment }}{{ end }}{{ end }}
{{- $rules := list
  (dict "apiGroups" (list "apps") "resources" (list "deployments") "resourceNames" $scaled "verbs" (list "get"))
  (dict "apiGroups" (list "apps") "resources" (list "deployments/scale") "resourceNames" $scaled "verbs" (list "patch")) }}
{{- include "condorbox.access" (list $ "autoscaler" $rules dict) }}
{{- end }}
