{{- if not .Values.externalPool.host }}
# Its name resolves to every pod that exists. So the head and the queue learn that a worker's has gone, with no Role.
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list . "pods" "head") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.release" . | nindent 4 }}
{{- end }}
