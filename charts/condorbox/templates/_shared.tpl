{{/* The shared folders as YAML, less those that are set to null. */}}
{{- define "condorbox.shared" -}}
{{- $shared := dict -}}
{{- range $name, $share := .Values.shared }}{{ if $share -}}
  {{- $path := printf "%s/" (clean $share.mountPath | trimSuffix "/") -}}
  {{- range $ours := list "/opt/htcondor/" "/var/lib/htcondor/" "/run/secrets/" "/etc/" -}}
    {{- if or (hasPrefix $ours $path) (hasPrefix $path $ours) -}}
      {{- fail (printf "shared.%s.mountPath overlaps the nodes' own %s. Choose another, such as /data" $name $ours) -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $shared $name $share -}}
{{- end }}{{ end -}}
{{ toYaml $shared }}
{{- end }}

{{/* SHARED_DIRS. Kubernetes would expand a $(NAME) in it. */}}
{{- define "condorbox.sharedDirs" -}}
{{- $paths := list -}}
{{- range include "condorbox.shared" . | fromYaml }}{{ $paths = append $paths .mountPath }}{{ end -}}
{{ join "," $paths | replace "$" "$$" }}
{{- end }}

{{/* The one uid and gid of podSecurity: restricted, as YAML. They are the user's, where submit.users gives them. */}}
{{- define "condorbox.ids" -}}
{{- $ids := rest (splitList ":" (first .Values.submit.users)) | default (list "40001") -}}
uid: {{ first $ids | quote }}
gid: {{ last $ids | quote }}
{{- end }}
