{{- if not .Values.externalPool.host }}
{{- include "condorbox.configMap" (list . "head" "head" .Values.head.config) }}
{{- end }}
