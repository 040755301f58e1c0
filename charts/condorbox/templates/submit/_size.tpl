{{/* The size for the claim's template, which a StatefulSet cannot change. The claim itself can grow. */}}
{{- define "condorbox.claimSize" -}}
{{- $name := print (include "condorbox.name" .) "-submit" -}}
{{- $size := .Values.submit.persistence.size -}}
{{- range dig "spec" "volumeClaimTemplates" list (lookup "apps/v1" "StatefulSet" .Release.Namespace $name) -}}
  {{- $claim := printf "state-%s-0" $name -}}
  {{- $first := .spec.resources.requests.storage -}}
  {{- $has := dig "spec" "resources" "requests" "storage" $first (lookup "v1" "PersistentVolumeClaim" $.Release.Namespace $claim) -}}
  {{- if gt (include "condorbox.amount" $size | int64) (include "condorbox.amount" $has | int64) -}}
    {{- $change := dict "spec" (dict "resources" (dict "requests" (dict "storage" $size))) | toJson -}}
    {{- fail (printf "submit.persistence.size is %s, but the volume has %s, and Helm cannot grow it. If its storage class allows expansion, run this and then upgrade again: kubectl --namespace %s patch pvc %s --patch '%s'" $size $has $.Release.Namespace $claim $change) -}}
  {{- end -}}
  {{- $size = $first -}}
{{- end -}}
{{ $size }}
{{- end }}
