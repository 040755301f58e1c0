{{- if include "condorbox.listens" . }}
{{- if eq .Values.podSecurity "restricted" }}
{{- fail "submit.listen needs podSecurity: baseline. Under restricted the one user is the daemons' account, which gets no token" }}
{{- end }}
{{- $service := .Values.submit.listen.service | default dict }}
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "clients" "submit") | nindent 2 }}
  annotations: {{ $service.annotations | default dict | toJson }}
spec:
  type: {{ $service.type | default "ClusterIP" }}
  # The queue answers while the head is away.
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.selector" (list . "submit") | nindent 4 }}
  ports:
    - { name: htcondor, port: 9618, targetPort: clients }
{{- end }}
