{{- if not .Values.externalPool.host }}
# Not headless: its address outlives the pod, so nodes never wait on stale DNS.
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "head" "head") | nindent 2 }}
  annotations: {{ .Values.head.service.annotations | default dict | toJson }}
spec:
  type: {{ .Values.head.service.type }}
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.selector" (list . "head") | nindent 4 }}
  ports:
    - { name: htcondor, port: 9618 }
{{- if .Values.metrics.enabled }}
---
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
{{- end }}
{{- end }}
