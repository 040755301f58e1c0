{{- with include "condorbox.autoscaling" . }}
{{- $name := print (include "condorbox.name" $) "-autoscaler" }}
{{- $metadata := include "condorbox.metadata" (list $ "autoscaler" "autoscaler") }}
{{- if not $.Values.head.serviceAccountName }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- if dig "createRole" true ($.Values.autoscaler | default dict) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata | nindent 2 }}
rules:
  # To see why a pod does not start, to mark it as busy, and to let it be scheduled. Their names cannot be known.
  - { apiGroups: [""], resources: [pods], verbs: [list, patch] }
  {{- range fromJsonArray . }}
  {{- if .autoscaling.enabled }}
  - { apiGroups: [apps], resources: [deployments], resourceNames: [{{ .deployment }}], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments/scale], resourceNames: [{{ .deployment }}], verbs: [patch] }
  {{- end }}
  {{- if .autoscaling.images }}
  - { apiGroups: [""], resources: [podtemplates], resourceNames: [{{ .deployment }}], verbs: [get] }
  - { apiGroups: [""], resources: [pods], resourceNames: {{ toJson .podNames }}, verbs: [delete] }
  # Kubernetes cannot limit this one by name.
  - { apiGroups: [""], resources: [pods], verbs: [create] }
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.Values.head.serviceAccountName | default $name | quote }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
{{- end }}
