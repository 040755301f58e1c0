{{- $enabled := .Values.networkPolicy.enabled }}
{{- /* `false` was the default of values that have no version, and `helm upgrade --reuse-values` brings those along. */}}
{{- if or $enabled (not (kindIs "bool" $enabled)) (not .Values.valuesVersion) }}
{{- $ours := dict "matchLabels" (include "condorbox.release" . | fromYaml) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "condorbox.metadata" (list . "pool" "network") | nindent 2 }}
spec:
  podSelector: {{ toJson $ours }}
  policyTypes: [Ingress]
  ingress:
    # Any port, since MPI and Dask pick theirs at random.
    - from: [{ podSelector: {{ toJson $ours }} }]
    {{- if not $enabled }}
    # It asks for a credential.
    - ports: [{ port: htcondor }]
    {{- end }}
    {{- with .Values.networkPolicy.extraIngress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- if include "condorbox.listens" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "condorbox.metadata" (list . "clients" "network") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "condorbox.selector" (list . "submit") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: clients }]
{{- end }}
{{- if include "condorbox.web" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "condorbox.metadata" (list . "web" "network") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "condorbox.selector" (list . "submit") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: web }, { port: notebooks }]
{{- end }}
{{- if .Values.metrics.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "condorbox.metadata" (list . "metrics" "network") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "condorbox.selector" (list . "head") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: metrics }{{ if include "condorbox.autoscaling" . }}, { port: autoscaler }{{ end }}]
{{- end }}
{{- end }}
