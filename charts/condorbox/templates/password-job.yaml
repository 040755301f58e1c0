{{- /*
`helm template`, which Argo CD runs, cannot see whether there is a password already. So this Job makes one if not.
*/}}
{{- if not (or .Values.existingSecret (include "condorbox.seesTheCluster" .)) }}
{{- $name := printf "%s-password" (include "condorbox.name" .) }}
{{- $metadata := include "condorbox.metadata" (list . "password" "password") }}
{{- $node := merge (dict "serviceAccountName" $name) (pick .Values.head "nodeSelector" "tolerations" "podSecurityContext") }}
{{- $pod := include "condorbox.passwordPod" (list . $node) }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job cannot be changed, so another pod makes another Job. */}}
  {{- include "condorbox.metadata" (list . (printf "password-%s" (sha256sum $pod | trunc 6)) "password") | nindent 2 }}
spec:
  template: {{- $pod | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}

{{- define "condorbox.passwordPod" -}}
metadata:
  labels: {{- include "condorbox.labels" (list (first .) "password") | nindent 4 }}
spec:
  {{- include "condorbox.placement" . | replace "Token: false" "Token: true" | nindent 2 }}
  securityContext: {{- include "condorbox.podSecurityContext" (append . false) | nindent 4 }}
  restartPolicy: OnFailure
  containers:
    - name: password
      {{- include "condorbox.helper" (first .) | nindent 6 }}
      args: [kube-password, {{ include "condorbox.secret" (first .) }}]
{{- end }}
