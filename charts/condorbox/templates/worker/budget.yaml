{{- if (.Values.disruption).budget }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "condorbox.metadata" (list . "busy-workers" "worker") | nindent 2 }}
spec:
  # All of them. `maxUnavailable: 0` would count a group's idle pods too, and cannot count those on users' images.
  minAvailable: 1000000
  selector:
    matchLabels:
      {{- include "condorbox.selector" (list . "worker") | nindent 6 }}
      condorbox/busy: "true"
{{- end }}
