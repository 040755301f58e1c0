{{- if include "condorbox.hasSubmit" . }}
{{- $name := include "condorbox.name" . }}
{{- $submit := printf "%s-submit-0" $name }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "condorbox.metadata" (list . "test" "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "condorbox.podBasics" (dict "Values" .Values "keepsModes" false) | replace "Token: false" "Token: true" | nindent 2 }}
  serviceAccountName: {{ $name }}-test
  restartPolicy: Never
  containers:
    - name: test
      image: {{ include "condorbox.image" (list . "init") }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [kube-selftest, {{ $submit }}]
      securityContext: {{- include "condorbox.confined" . | nindent 8 }}
      resources: {{- include "condorbox.small" . | nindent 8 }}
{{- /* It submits as a user would, by exec, and may do so only while the test runs. */}}
{{- $rule := dict "apiGroups" (list "") "resources" (list "pods/exec") "resourceNames" (list $submit) "verbs" (list "get" "create") }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- include "condorbox.access" (list . "test" (list $rule) $hook) }}
{{- end }}
