{{- $persistence := .Values.head.persistence | default dict }}
{{- if and $persistence.enabled (not $persistence.existingClaim) (not .Values.externalPool.host) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "condorbox.metadata" (list . "head" "head") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep } # as the submit node's is kept
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ $persistence.size | default "1Gi" | quote }} } }
  {{- if kindIs "string" $persistence.storageClass }}
  storageClassName: {{ quote $persistence.storageClass }}
  {{- end }}
{{- end }}
