{{/* Short enough that a worker pod's name still holds its group's, and unique however long the release's. */}}
{{- define "condorbox.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- /* A Service's name cannot start with a digit. */ -}}
{{- if and (regexMatch "^[0-9]" $name) (not .Values.externalPool.host) }}{{ $name = print "pool-" $name }}{{ end -}}
{{- if .Values.fullnameOverride -}}
{{ .Values.fullnameOverride }}
{{- else if gt (len $name) 22 -}}
{{ $name | trunc 15 | trimSuffix "-" }}-{{ .Release.Name | sha256sum | trunc 6 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{- define "condorbox.secret" -}}
{{ .Values.existingSecret | default (printf "%s-password" (include "condorbox.name" .)) }}
{{- end }}

{{/* Not under `helm template`, nor in a namespace that Helm has yet to make. Every namespace has this ConfigMap. */}}
{{- define "condorbox.seesTheCluster" -}}
{{ if lookup "v1" "ConfigMap" .Release.Namespace "kube-root-ca.crt" }}true{{ end }}
{{- end }}

{{/* One of our images, and its pull policy: (list $ "head") */}}
{{- define "condorbox.image" -}}
{{- $image := (first .).Values.image -}}
{{- $repository := required "set image.repository to the --repository that build.py pushed to" $image.repository -}}
{{- $name := printf "%s/%s" (trimSuffix "/" $repository) (last . | replace "worker" "worker-gpu") -}}
{{- with get ($image.digests | default dict) (last .) -}}
  {{- $name = printf "%s@%s" $name . -}}
{{- else -}}
  {{- $tag := required "set image.tag to the tag that build.py printed" $image.tag -}}
  {{- $name = printf "%s:%s" $name (kindIs "string" $tag | ternary $tag (int64 $tag | toString)) -}}
{{- end -}}
image: {{ quote $name }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{/* The labels of all the release's pods. */}}
{{- define "condorbox.release" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "condorbox" | quote }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* (list $ "head") */}}
{{- define "condorbox.selector" -}}
{{ include "condorbox.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Ours win, since selectors depend on them: (list $ "component" $labels ...) */}}
{{- define "condorbox.labels" -}}
{{- $labels := include "condorbox.selector" (slice . 0 2) | fromYaml -}}
{{- range append (slice . 2) (first .).Values.commonLabels }}{{ range $name, $value := . -}}
  {{- if not (hasKey $labels $name) }}{{ $_ := set $labels $name (toString $value) }}{{ end -}}
{{- end }}{{ end -}}
{{ toYaml $labels }}
{{- end }}

{{/* The name and labels of a resource: (list $ "name-suffix" "component" $labels ...) */}}
{{- define "condorbox.metadata" -}}
{{- $root := first . -}}
{{- $maker := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
name: {{ printf "%s-%s" (include "condorbox.name" $root) (index . 1) | quote }}
labels: {{- include "condorbox.labels" (concat (list $root (index . 2) $maker) (slice . 3)) | nindent 2 }}
{{- end }}

{{- define "condorbox.hasSubmit" -}}
{{ kindIs "bool" .Values.submit.enabled | ternary .Values.submit.enabled (not .Values.externalPool.host) | ternary "true" "" }}
{{- end }}

{{/* `helm upgrade --reuse-values` brings no default for a new value. So here and elsewhere, one may be missing. */}}
{{- define "condorbox.listens" -}}
{{ if (.Values.submit.listen).enabled }}{{ include "condorbox.hasSubmit" . }}{{ end }}
{{- end }}

{{/* What a Service takes from its values. */}}
{{- define "condorbox.exposure" -}}
{{- $service := . | default dict -}}
type: {{ $service.type | default "ClusterIP" }}
{{- range $key := list "loadBalancerSourceRanges" "loadBalancerClass" "externalTrafficPolicy" }}
{{- with get $service $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}
