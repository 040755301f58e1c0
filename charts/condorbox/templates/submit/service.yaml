{{- if include "condorbox.listens" . }}
{{- $service := .Values.submit.listen.service | default dict }}
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "clients" "submit") | nindent 2 }}
  annotations: {{ $service.annotations | default dict | toJson }}
spec:
  {{- include "condorbox.exposure" $service | nindent 2 }}
  # The queue answers while the head is away.
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.selector" (list . "submit") | nindent 4 }}
  ports:
    - { name: htcondor, port: 9618, targetPort: clients{{ with $service.nodePort }}, nodePort: {{ int . }}{{ end }} }
{{- end }}
