{{/* Short enough that a worker pod's name still holds its group's, and unique however long the release's. */}}
{{- define "condorbox.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if gt (len $name) 22 -}}
{{ $name | trunc 15 | trimSuffix "-" }}-{{ .Release.Name | sha256sum | trunc 6 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{- define "condorbox.secret" -}}
{{ .Values.existingSecret | default (printf "%s-password" (include "condorbox.name" .)) }}
{{- end }}

{{/* (list $ "head") */}}
{{- define "condorbox.image" -}}
{{- $image := (first .).Values.image -}}
{{- $repository := required "set image.repository to the --repository that build.py pushed to" $image.repository -}}
{{- $tag := required "set image.tag to the tag that build.py printed" $image.tag -}}
{{ printf "%s/%s:%s" (trimSuffix "/" $repository) (last .) (kindIs "string" $tag | ternary $tag (int64 $tag | toString)) | quote }}
{{- end }}

{{/* (list $ "head") */}}
{{- define "condorbox.selector" -}}
app.kubernetes.io/name: condorbox
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "condorbox.labels" -}}
{{ include "condorbox.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* The name and labels of a resource: (list $ "name-suffix" "component") */}}
{{- define "condorbox.metadata" -}}
name: {{ include "condorbox.name" (first .) }}-{{ index . 1 }}
labels:
  {{- include "condorbox.labels" (list (first .) (last .)) | nindent 2 }}
{{- end }}

{{- define "condorbox.hasSubmit" -}}
{{ dig "enabled" (not .Values.externalPool.host) .Values.submit | ternary "true" "" }}
{{- end }}

{{/* `helm upgrade --reuse-values` brings no default for a new value. */}}
{{- define "condorbox.listens" -}}
{{ dig "listen" "enabled" false .Values.submit | ternary (include "condorbox.hasSubmit" .) "" }}
{{- end }}
