{{- if include "condorbox.hasSubmit" . }}
{{- $name := include "condorbox.name" . }}
{{- $metadata := include "condorbox.metadata" (list . "test" "test") }}
{{- $whileItRuns := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" | toJson }}
apiVersion: v1
kind: Pod
metadata:
  {{- $metadata | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "condorbox.placement" (list . (dict "serviceAccountName" (print $name "-test"))) | replace "Token: false" "Token: true" | nindent 2 }}
  securityContext: {{- include "condorbox.podSecurityContext" (list . (pick .Values.submit "podSecurityContext") false) | nindent 4 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "condorbox.helper" . | nindent 6 }}
      args: [kube-selftest, {{ $name }}-submit-0]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $whileItRuns }}
automountServiceAccountToken: false
---
# It submits as a user would, by exec, and may do so only while the test runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $whileItRuns }}
rules:
  - { apiGroups: [""], resources: [pods/exec], resourceNames: [{{ $name }}-submit-0], verbs: [get, create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ $whileItRuns }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-test }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}-test, namespace: {{ quote .Release.Namespace }} }
{{- end }}
