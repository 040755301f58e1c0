{{/* The worker groups as YAML, with their defaults filled in. */}}
{{- define "condorbox.groups" -}}
{{- $groups := dict -}}
{{- range $name, $given := .Values.workers -}}
{{- if kindIs "map" $given -}}
  {{- $group := deepCopy $given -}}
  {{- $_ := set $group "replicas" (dig "replicas" 1 $given) -}}
  {{- $_ := set $group "drainSeconds" (dig "drainSeconds" 20 $given) -}}

  {{- $scaling := dict "enabled" false "minReplicas" 0 "maxReplicas" 10 "idleSeconds" 300 -}}
  {{- range $key, $value := $given.autoscaling }}{{ $_ := set $scaling $key $value }}{{ end -}}
  {{- $_ := set $group "autoscaling" $scaling -}}
  {{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) -}}
    {{- fail (printf "workers.%s.autoscaling.minReplicas is above maxReplicas" $name) -}}
  {{- end -}}
  {{- if and $scaling.enabled (or $.Values.externalPool.host $given.leaveAfterIdleSeconds) -}}
    {{- fail (printf "workers.%s.autoscaling cannot be used with externalPool.host or leaveAfterIdleSeconds" $name) -}}
  {{- end -}}

  {{- /* A worker offers its limits. With none it would offer the whole node, so a request counts as one. */ -}}
  {{- $resources := $group.resources | default (dict "requests" (dict "cpu" "250m" "memory" "512Mi") "limits" (dict "cpu" 1 "memory" "2Gi")) -}}
  {{- $_ := set $resources "limits" (merge (dict) ($resources.limits | default dict) (pick ($resources.requests | default dict) "cpu" "memory") (dict "cpu" 1 "memory" "2Gi")) -}}
  {{- $_ := set $group "resources" $resources -}}

  {{- $settings := dict "DRAIN_SECONDS" (int $group.drainSeconds) "DEDICATED_SCHEDULER" $.Values.submit.name -}}
  {{- with include "condorbox.sharedDirs" $ }}{{ $_ := set $settings "SHARED_DIRS" . }}{{ end -}}
  {{- with $given.image }}{{ $_ := set $settings "OS_IMAGE" . }}{{ end -}}
  {{- with $given.ownerOnly }}{{ $_ := set $settings "OWNER_ONLY" . }}{{ end -}}
  {{- with $given.leaveAfterIdleSeconds }}{{ $_ := set $settings "HTCONDOR_AUTO_SHUTDOWN" (int .) }}{{ end -}}
  {{- $_ := set $group "env" (include "condorbox.env" (list $settings $given.env) | fromYamlArray) -}}
  {{- $_ := set $group "config" (printf "WorkerGroup = %q\nSTARTD_ATTRS = $(STARTD_ATTRS) WorkerGroup\n%s" $name ($given.config | default "")) -}}
  {{- $_ := set $groups $name $group -}}
{{- end -}}
{{- end -}}
{{ toYaml $groups }}
{{- end }}

{{/* What the autoscaler needs to know of the groups, as JSON. Empty if none scales. */}}
{{- define "condorbox.autoscaling" -}}
{{- $described := list -}}
{{- $any := false -}}
{{- range $name, $group := include "condorbox.groups" . | fromYaml -}}
  {{- $any = or $any $group.autoscaling.enabled -}}
  {{- $facts := dict "name" $name "deployment" (printf "%s-worker-%s" (include "condorbox.name" $) $name) "limits" $group.resources.limits -}}
  {{- $described = append $described (merge (pick $group "replicas" "autoscaling" "env" "config") $facts) -}}
{{- end -}}
{{ if $any }}{{ toJson $described }}{{ end }}
{{- end }}

{{/* A container's env from our settings and the user's list, which wins: (list $settings $env) */}}
{{- define "condorbox.env" -}}
{{- $settings := deepCopy (first .) -}}
{{- $env := list -}}
{{- range last . }}{{ $_ := unset $settings .name }}{{ $env = append $env . }}{{ end -}}
{{- range $name, $value := $settings }}{{ $env = append $env (dict "name" $name "value" (toString $value)) }}{{ end -}}
{{ toYaml $env }}
{{- end }}
