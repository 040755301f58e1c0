{{- if not .Values.externalPool.host }}
{{- $settings := .Values.metrics.enabled | ternary (dict "METRICS_PORT" (int .Values.metrics.port)) dict }}
{{- $_ := set $settings "PODS_SERVICE" (printf "%s-pods" (include "condorbox.name" .)) }}
{{- include "condorbox.configMap" (list . "head" "head" .Values.head.config) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "condorbox.metadata" (list . "head" "head") | nindent 2 }}
spec:
  replicas: 1
  strategy: { type: Recreate } # two negotiators would hand out the same slots
  selector:
    matchLabels: {{- include "condorbox.selector" (list . "head") | nindent 6 }}
  template:
    {{- include "condorbox.pod" (dict "root" . "role" "head" "suffix" "head" "values" .Values.head "settings" $settings) | nindent 4 }}
{{- end }}
