{{- if not .Values.existingSecret }}
{{- $before := lookup "v1" "Secret" .Release.Namespace (include "condorbox.secret" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "condorbox.metadata" (list . "password" "password") | nindent 2 }}
data:
  poolpasswd: {{ dig "data" "poolpasswd" (randAlphaNum 43 | b64enc) $before | quote }}
{{- end }}
