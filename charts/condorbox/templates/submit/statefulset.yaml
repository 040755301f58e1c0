{{- if include "condorbox.hasSubmit" . }}
{{- $submit := .Values.submit }}
{{- if and (eq .Values.podSecurity "restricted") (gt (len $submit.users) 1) }}
{{- fail "submit.users may name only one account when podSecurity is restricted" }}
{{- end }}
{{- $claim := $submit.persistence.enabled | ternary ($submit.persistence.existingClaim | default true) false }}
{{- $settings := dict "SUBMIT_NAME" $submit.name "SUBMIT_USER" (join "," $submit.users) }}
{{- if include "condorbox.listens" . }}{{ $_ := set $settings "POOL_LISTEN_PORT" 9620 }}{{ end }}
{{- with include "condorbox.sharedDirs" . }}{{ $_ := set $settings "SHARED_DIRS" . }}{{ end }}
{{- include "condorbox.configMap" (list . "submit" "submit" $submit.config) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "condorbox.metadata" (list . "submit" "submit") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "condorbox.name" . }}-submit
  # Otherwise a pod that never became ready could not be fixed by an upgrade.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "condorbox.selector" (list . "submit") | nindent 6 }}
  template:
    {{- include "condorbox.pod" (dict "root" . "role" "submit" "suffix" "submit" "values" $submit "settings" $settings "claim" $claim) | nindent 4 }}
  {{- if and $submit.persistence.enabled (not $submit.persistence.existingClaim) }}
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ quote $submit.persistence.size }} } }
        {{- if hasKey $submit.persistence "storageClass" }}
        storageClassName: {{ quote $submit.persistence.storageClass }}
        {{- end }}
  {{- end }}
{{- end }}
