{{- /*
Helm 4 will not set replicas that `kubectl scale` or the autoscaler has set, and finds that out with the rest applied.
So this hook first makes Kubernetes forget who set them. An upgrade runs it only if there is a need. A rollback cannot
look, since it runs the hooks that were rendered for its revision. `helm template` knows no kinds, and gets no hook.
*/}}
{{- if and (semverCompare ">=4.0.0-0" .Capabilities.HelmVersion.Version) (.Capabilities.APIVersions.Has "apps/v1/Deployment") }}
{{- $name := include "condorbox.name" . }}
{{- $mayMakeRoles := dig "createRole" true (.Values.autoscaler | default dict) }}
{{- $events := list }}
{{- $fixed := dict }}
{{- range $group, $given := include "condorbox.groups" . | fromYaml }}
  {{- if not (or $given.autoscaling.enabled $given.leaveAfterIdleSeconds) }}
    {{- $_ := set $fixed (printf "Deployment/%s-worker-%s" $name $group) (int $given.replicas) }}
    {{- $events = list "pre-rollback" }}
  {{- end }}
{{- end }}
{{- if not .Values.externalPool.host }}{{ $_ := set $fixed (printf "Deployment/%s-head" $name) 1 }}{{ end }}
{{- if include "condorbox.hasSubmit" . }}{{ $_ := set $fixed (printf "StatefulSet/%s-submit" $name) 1 }}{{ end }}

{{- range $object, $replicas := $fixed }}
  {{- $live := lookup "apps/v1" (dir $object) $.Release.Namespace (base $object) }}
  {{- range dig "metadata" "managedFields" list $live }}
    {{- if and (not (hasPrefix "helm" .manager)) (hasKey (dig "fieldsV1" "f:spec" dict .) "f:replicas") }}
      {{- $events = append $events "pre-upgrade" }}
      {{- if and (not $mayMakeRoles) (ne (int $live.spec.replicas) $replicas) }}
        {{- fail (printf "%s has been scaled to %d, and with autoscaler.createRole false, Helm 4 cannot set it to %d. Run this and then upgrade again: kubectl --namespace %s scale %s --replicas=%d" (base $object) (int $live.spec.replicas) $replicas $.Release.Namespace (lower $object) $replicas) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and $events $mayMakeRoles }}
{{- $account := print $name "-replicas" }}
{{- $metadata := include "condorbox.metadata" (list . "replicas" "replicas") }}
{{- $whileItRuns := dict "helm.sh/hook" (uniq $events | join ",") "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $node := merge (dict "serviceAccountName" $account) (pick .Values.head "nodeSelector" "tolerations" "podSecurityContext") }}
apiVersion: v1
kind: Pod
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1" "helm.sh/hook-output-log-policy" "hook-failed") $whileItRuns | toJson }}
spec:
  {{- include "condorbox.placement" (list . $node) | replace "Token: false" "Token: true" | nindent 2 }}
  securityContext: {{- include "condorbox.podSecurityContext" (list . $node false) | nindent 4 }}
  restartPolicy: Never
  containers:
    - name: replicas
      {{- include "condorbox.helper" . | nindent 6 }}
      args: {{ prepend (keys $fixed | sortAlpha) "kube-replicas" | toJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $whileItRuns }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $whileItRuns }}
rules:
  {{- range $object, $_ := $fixed }}
  - { apiGroups: [apps], resources: [{{ dir $object | lower }}s], resourceNames: [{{ base $object }}], verbs: [get, patch] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- $metadata | nindent 2 }}
  annotations: {{ toJson $whileItRuns }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }} }
subjects:
  - { kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
{{- end }}
