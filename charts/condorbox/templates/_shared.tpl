{{/* The shared folders as YAML, less those that are set to null. */}}
{{- define "condorbox.shared" -}}
{{- $shared := dict -}}
{{- /* As in src/condorbox/rules/layout.py. A test compares the two. */ -}}
{{- $reserved := list "/opt/htcondor/" "/var/lib/htcondor/" "/var/lib/htcondor-volume/" "/var/lib/htcondor-machine/" "/docker-init/" "/run/secrets/" "/root/secrets/" "/root/config/" "/etc/" "/usr/local/bin/" "/proc/" "/sys/" "/dev/pts/" -}}
{{- range $name, $share := .Values.shared }}{{ if $share -}}
  {{- $path := printf "%s/" (clean $share.mountPath | trimSuffix "/") -}}
  {{- range $ours := $reserved -}}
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

{{- define "condorbox.writesShares" -}}
{{ range include "condorbox.shared" . | fromYaml }}{{ if not .readOnly }}true{{ end }}{{ end }}
{{- end }}

{{- define "condorbox.sharedMounts" -}}
{{- range $name, $share := include "condorbox.shared" . | fromYaml }}
- { name: shared-{{ $name }}, mountPath: {{ quote $share.mountPath }}, readOnly: {{ $share.readOnly | default false }} }
{{- end }}
{{- end }}

{{- define "condorbox.sharedVolumes" -}}
{{- range $name, $share := include "condorbox.shared" . | fromYaml }}
- name: shared-{{ $name }}
  persistentVolumeClaim: { claimName: {{ quote $share.claim }}, readOnly: {{ $share.readOnly | default false }} }
{{- end }}
{{- end }}

{{- define "condorbox.homesMount" -}}
{{ if (.Values.homes).claim }}- { name: homes, mountPath: /var/lib/htcondor/home }{{ end }}
{{- end }}

{{- define "condorbox.homesVolume" -}}
{{ with (.Values.homes).claim }}- { name: homes, persistentVolumeClaim: { claimName: {{ quote . }} } }{{ end }}
{{- end }}
