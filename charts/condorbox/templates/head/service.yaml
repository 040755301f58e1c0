{{- if not .Values.externalPool.host }}
# Not headless: its address outlives the pod, so nodes never wait on stale DNS.
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "head" "head") | nindent 2 }}
  annotations: {{ .Values.head.service.annotations | default dict | toJson }}
spec:
  {{- include "condorbox.exposure" .Values.head.service | nindent 2 }}
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.selector" (list . "head") | nindent 4 }}
  ports:
    - { name: htcondor, port: 9618{{ with .Values.head.service.nodePort }}, nodePort: {{ int . }}{{ end }} }
{{- end }}
