{{- if and (.Values.metrics.alerts).enabled (not .Values.externalPool.host) }}
{{- $ours := printf "namespace=%q, service=\"%s-metrics\"" .Release.Namespace (include "condorbox.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "condorbox.metadata" (list . "alerts" "head" .Values.metrics.alerts.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"condorbox\"" $ours | nindent 2 }}
{{- end }}
