{{/* The worker groups as YAML, with their defaults filled in. values.yaml shows the same ones. */}}
{{- define "condorbox.groups" -}}
{{- $groups := dict -}}
{{- range $name, $given := .Values.workers -}}
{{- if kindIs "map" $given -}}
  {{- $group := deepCopy $given -}}
  {{- $_ := set $group "replicas" (dig "replicas" 1 $given) -}}
  {{- $_ := set $group "drainSeconds" (dig "drainSeconds" 600 $given) -}}
  {{- $_ := set $group "shmSize" ($given.shmSize | default "1Gi") -}}

  {{- $scaling := dict "enabled" false "minReplicas" 0 "maxReplicas" 10 "idleSeconds" 300 "images" list "imagePullPolicy" "IfNotPresent" -}}
  {{- range $key, $value := $given.autoscaling }}{{ $_ := set $scaling $key $value }}{{ end -}}
  {{- $_ := set $group "autoscaling" $scaling -}}

  {{- /* A worker offers its limits. With none it would offer the whole node, so a request counts as one. */ -}}
  {{- $resources := $group.resources | default (dict "requests" (dict "cpu" "250m" "memory" "512Mi")) -}}
  {{- $requested := pick (($given.resources).requests | default dict) "cpu" "memory" -}}
  {{- $_ := set $resources "limits" (merge (dict) ($resources.limits | default dict) $requested (dict "cpu" 1 "memory" "2Gi")) -}}
  {{- $_ := set $group "resources" $resources -}}

  {{- $settings := dict "DRAIN_SECONDS" (int $group.drainSeconds) "DEDICATED_SCHEDULER" $.Values.submit.name -}}
  {{- with include "condorbox.sharedDirs" $ }}{{ $_ := set $settings "SHARED_DIRS" . }}{{ end -}}
  {{- if ($.Values.homes).claim }}{{ $_ := set $settings "SHARED_HOMES" "yes" }}{{ end -}}
  {{- /* The pool sees when a worker's pod has gone, so its jobs can wait this long for a submit node that is away. */ -}}
  {{- if not $.Values.externalPool.host }}{{ $_ := set $settings "JOB_LEASE_SECONDS" 7200 }}{{ end -}}
  {{- with $given.image }}{{ $_ := set $settings "OS_IMAGE" . }}{{ end -}}
  {{- with $given.ownerOnly }}{{ $_ := set $settings "OWNER_ONLY" . }}{{ end -}}
  {{- with $given.leaveAfterIdleSeconds }}{{ $_ := set $settings "HTCONDOR_AUTO_SHUTDOWN" (int .) }}{{ end -}}
  {{- $_ := set $group "env" (include "condorbox.env" (list $ $group $settings) | fromYamlArray) -}}
  {{- $_ := set $group "config" (printf "WorkerGroup = %q\nSTARTD_ATTRS = $(STARTD_ATTRS) WorkerGroup\n%s" $name ($given.config | default "")) -}}
  {{- $_ := set $groups $name $group -}}
{{- end -}}
{{- end -}}
{{ toYaml $groups }}
{{- end }}

{{/* What the autoscaler needs to know of the groups, as JSON. Empty if it is not to run. */}}
{{- define "condorbox.autoscaling" -}}
{{- $described := list -}}
{{- $runs := or (.Values.disruption).markBusy (.Values.disruption).budget -}}
{{- $selector := printf "app.kubernetes.io/name=%s,app.kubernetes.io/instance=%s" (.Values.nameOverride | default "condorbox") .Release.Name -}}
{{- range $name, $group := include "condorbox.groups" . | fromYaml -}}
  {{- $runs = or $runs $group.autoscaling.enabled -}}
  {{- $deployment := printf "%s-worker-%s" (include "condorbox.name" $) $name -}}
  {{- $facts := dict "name" $name "deployment" $deployment "limits" $group.resources.limits "selector" $selector -}}
  {{- if $group.autoscaling.images -}}
    {{- /* Known names, so that the Role can list them. There are spares for pods that are still ending. */ -}}
    {{- $names := list -}}
    {{- range until (int (max 32 (mul 2 $group.autoscaling.maxReplicas))) }}{{ $names = append $names (printf "%s-%d" $deployment .) }}{{ end -}}
    {{- $_ := merge $facts (dict "podNames" $names "asOwners" (eq $.Values.podSecurity "baseline")) -}}
  {{- end -}}
  {{- $described = append $described (merge (pick $group "replicas" "autoscaling" "env" "config") $facts) -}}
{{- end -}}
{{ if and $runs $described }}{{ toJson $described }}{{ end }}
{{- end }}
