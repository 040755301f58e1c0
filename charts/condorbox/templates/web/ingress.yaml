{{- $web := include "condorbox.web" . | fromYaml }}
{{- if ($web.ingress).enabled }}
{{- /* By default ingress-nginx refuses an upload over 1 MB, and cuts an answer that is silent for a minute. */}}
{{- $annotations := dict }}
{{- range $name, $value := dict "proxy-body-size" "0" "proxy-request-buffering" "off" "proxy-read-timeout" "3600" "backend-protocol" ($web.isPlain | ternary "HTTP" "HTTPS") }}
  {{- $_ := set $annotations (print "nginx.ingress.kubernetes.io/" $name) $value }}
{{- end }}
{{- range $name, $value := $web.ingress.annotations }}{{ $_ := set $annotations $name (toString $value) }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "condorbox.metadata" (list . "web" "submit") | nindent 2 }}
  annotations: {{ toJson $annotations }}
spec:
  {{- with $web.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: {{ list $web.ingress.host $web.ingress.notebookHost | toJson }}
      {{- with $web.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    {{- range $port, $host := dict "web" $web.ingress.host "notebooks" $web.ingress.notebookHost }}
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ include "condorbox.name" $ }}-web, port: { name: {{ $port }} } } }
    {{- end }}
{{- end }}
