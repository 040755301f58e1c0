{{- if and .Values.metrics.enabled (not .Values.externalPool.host) }}
# Apart from the head's, which may face the outside.
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "metrics" "head") | nindent 2 }}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: {{ int .Values.metrics.port | quote }}
spec:
  selector: {{- include "condorbox.selector" (list . "head") | nindent 4 }}
  ports:
    - { name: metrics, port: {{ int .Values.metrics.port }} }
    {{- if include "condorbox.autoscaling" . }}
    - { name: autoscaler, port: {{ include "condorbox.autoscalerPort" . }} }
    {{- end }}
{{- end }}
