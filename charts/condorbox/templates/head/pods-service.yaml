{{- if not .Values.externalPool.host }}
# Its name resolves to every pod that exists. So the head learns that a worker's has gone, and needs no Role for it.
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "pods" "head") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- omit (include "condorbox.selector" (list . "head") | fromYaml) "app.kubernetes.io/component" | toYaml | nindent 4 }}
{{- end }}
