{{/* The one after the head's own, unless that is HTCondor's or no port. */}}
{{- define "condorbox.autoscalerPort" -}}
{{ has (int .Values.metrics.port) (list 9617 65535) | ternary 9119 (add1 .Values.metrics.port) }}
{{- end }}

{{/* It reads all that the head lists, so by default it has the head's limits. A quota may demand some. */}}
{{- define "condorbox.autoscalerResources" -}}
{{- $resources := dict "requests" (dict "cpu" "50m" "memory" "128Mi") -}}
{{- with (.Values.head.resources).limits -}}
  {{- $_ := set $resources "limits" (pick . "cpu" "memory" "ephemeral-storage") -}}
  {{- if and .memory (lt (include "condorbox.amount" .memory | int64) 268435456) }}{{ $_ := set $resources.limits "memory" "256Mi" }}{{ end -}}
{{- end -}}
{{ (.Values.autoscaler).resources | default $resources | toJson }}
{{- end }}
