{{- /* Refuse values of `web` that could not work, or would send tokens in the clear. This renders nothing. */ -}}
{{- with $web := include "condorbox.web" . | fromYaml -}}
  {{- $host := "[a-z0-9]([a-z0-9.-]*[a-z0-9])?" -}}
  {{- $type := .service.type | default "ClusterIP" -}}
  {{- if not (include "condorbox.hasSubmit" $) -}}
    {{- fail "web.enabled needs this release's own submit node. Set submit.enabled" -}}
  {{- else if ne $.Values.podSecurity "baseline" -}}
    {{- fail "web.enabled needs podSecurity: baseline. Otherwise the submit node cannot act as each user" -}}
  {{- else if and .isPlain (ne $type "ClusterIP") -}}
    {{- fail (printf "web.service.type is %s, but behind an ingress, a proxy or web.url the pod speaks plain HTTP, so tokens would cross the network in the clear. Use ClusterIP, or give the pod a certificate with web.tlsSecret" $type) -}}
  {{- else if and (eq $type "NodePort") (not .service.nodePort) (not .notebookUrl) -}}
    {{- fail "web.service.type NodePort needs two ports in a row, for the web interface and for notebooks. Name the first as web.service.nodePort, such as 30443" -}}
  {{- else if and (eq $type "ClusterIP") .service.nodePort -}}
    {{- fail "web.service.nodePort needs web.service.type NodePort or LoadBalancer" -}}
  {{- end -}}
  {{- range $key := list "host" "notebookHost" -}}
    {{- if and $web.ingress.enabled (not (regexMatch (printf "^%s$" $host) (get $web.ingress $key))) -}}
      {{- fail (printf "web.ingress.%s is %q, which is no host name. Write it like %s.example.org, with no https:// and no port" $key (get $web.ingress $key) (eq $key "host" | ternary "pool" "notebooks")) -}}
    {{- end -}}
  {{- end -}}
  {{- range $key := list "url" "notebookUrl" -}}
    {{- if and (get $web $key) (not (regexMatch (printf "^https://%s(:[0-9]{1,5})?$" $host) (get $web $key))) -}}
      {{- fail (printf "web.%s is %q. It needs https, so that tokens are not sent in the clear, and no path. Write it like https://pool.example.org" $key (get $web $key)) -}}
    {{- end -}}
  {{- end -}}
  {{- if or (and .url (eq (trimSuffix ":443" .url) (trimSuffix ":443" .notebookUrl))) (and .ingress.enabled (eq .ingress.host .ingress.notebookHost)) -}}
    {{- fail "web has one address for the web interface and for notebooks, so a notebook's scripts could use a visitor's session. Give web.ingress.notebookHost or web.notebookUrl another host" -}}
  {{- else if and .trustedProxy.enabled (not .trustedProxy.existingSecret) -}}
    {{- fail "web.trustedProxy needs existingSecret: a Secret whose key `secret` holds what the proxy sends as X-Proxy-Secret" -}}
  {{- else if and (or .trustedProxy.enabled .url .notebookUrl) (not (and .url .notebookUrl)) -}}
    {{- fail "behind a proxy, web needs the addresses at which users reach both the web interface and notebooks. Set web.url and web.notebookUrl" -}}
  {{- end -}}
{{- end -}}
