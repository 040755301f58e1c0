{{- if and (.Values.metrics.serviceMonitor).enabled (not .Values.externalPool.host) }}
{{- $monitor := .Values.metrics.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "condorbox.metadata" (list . "metrics" "head" $monitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "condorbox.selector" (list . "head") | nindent 6 }}
  endpoints:
    - { port: metrics, interval: {{ $monitor.interval | default "30s" | quote }} }
    {{- if include "condorbox.autoscaling" . }}
    - { port: autoscaler, interval: {{ $monitor.interval | default "30s" | quote }} }
    {{- end }}
{{- end }}
