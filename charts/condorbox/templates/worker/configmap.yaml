{{- range $name, $group := include "condorbox.groups" . | fromYaml }}
---
{{ include "condorbox.configMap" (list $ (print "worker-" $name) "worker" $group.config) }}
{{- end }}
