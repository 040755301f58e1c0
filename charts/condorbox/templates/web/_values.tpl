{{/* The values of `web`, with what follows from them. Empty unless it is enabled. */}}
{{- define "condorbox.web" -}}
{{- if (.Values.web).enabled -}}
{{- $web := deepCopy .Values.web -}}
{{- range list "service" "ingress" "trustedProxy" }}{{ $_ := set $web . (get $web . | default dict) }}{{ end -}}
{{- range $url, $host := dict "url" "host" "notebookUrl" "notebookHost" -}}
  {{- $name := get $web.ingress $host | default "" | trim | lower -}}
  {{- $_ := set $web.ingress $host $name -}}
  {{- $byIngress := and $web.ingress.enabled $name (print "https://" $name) -}}
  {{- $_ := set $web $url (get $web $url | default $byIngress | default "" | trim | lower | trimSuffix "/") -}}
{{- end -}}
{{- /* What is at that URL ends TLS itself, and would not trust a certificate that the pod has made. */ -}}
{{- $_ := set $web "isPlain" (and (not $web.tlsSecret) (or $web.url $web.trustedProxy.enabled) | empty | not) -}}
{{ toYaml $web }}
{{- end -}}
{{- end }}

{{/* In the next three, the argument is what condorbox.web gives. */}}
{{- define "condorbox.webSettings" -}}
WEB_PORT: 9621
WEB_TLS: {{ .isPlain | ternary "no" "yes" | quote }}
{{- with .url }}
WEB_URL: {{ quote . }}
{{- end }}
{{- with .notebookUrl }}
WEB_NOTEBOOK_URL: {{ quote . }}
{{- end }}
{{- if .tlsSecret }}
WEB_CERTIFICATE_FILE: /etc/condorbox-web/tls/tls.crt
WEB_KEY_FILE: /etc/condorbox-web/tls/tls.key
{{- end }}
{{- if .trustedProxy.enabled }}
WEB_PROXY_SECRET_FILE: /etc/condorbox-web/proxy/secret
WEB_PROXY_USER_HEADER: {{ .trustedProxy.userHeader | default "X-Forwarded-User" | quote }}
{{- end }}
{{- end }}

{{- define "condorbox.webMounts" -}}
{{- if .tlsSecret }}
- { name: condorbox-web-tls, mountPath: /etc/condorbox-web/tls, readOnly: true }
{{- end }}
{{- if (.trustedProxy).enabled }}
- { name: condorbox-web-proxy, mountPath: /etc/condorbox-web/proxy, readOnly: true }
{{- end }}
{{- end }}

{{/* Only root may read them: 256 is 0400. */}}
{{- define "condorbox.webVolumes" -}}
{{- with .tlsSecret }}
- { name: condorbox-web-tls, secret: { secretName: {{ quote . }}, defaultMode: 256 } }
{{- end }}
{{- if (.trustedProxy).enabled }}
- name: condorbox-web-proxy
  secret: { secretName: {{ quote .trustedProxy.existingSecret }}, defaultMode: 256, items: [{ key: secret, path: secret }] }
{{- end }}
{{- end }}
