{{- /*
The password is no part of the release, so that no upgrade, rollback or uninstall can change or remove it.
A hook makes its Secret, unless that is there and marked to be kept. password-job.yaml is for `helm template`.
*/}}
{{- if and (not .Values.existingSecret) (include "condorbox.seesTheCluster" .) }}
{{- $before := lookup "v1" "Secret" .Release.Namespace (include "condorbox.secret" .) }}
{{- if ne (dig "metadata" "annotations" "helm.sh/resource-policy" "" $before) "keep" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "condorbox.metadata" (list . "password" "password") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/resource-policy: keep
data: {{ $before.data | default (dict "poolpasswd" (randAlphaNum 43 | b64enc)) | toJson }}
{{- end }}
{{- end }}
