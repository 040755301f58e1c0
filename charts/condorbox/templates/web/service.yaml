{{- with $web := include "condorbox.web" . | fromYaml }}
apiVersion: v1
kind: Service
metadata:
  {{- include "condorbox.metadata" (list $ "web" "submit") | nindent 2 }}
  annotations: {{ .service.annotations | default dict | toJson }}
spec:
  {{- include "condorbox.exposure" .service | nindent 2 }}
  # The pages say what is wrong while the head is away.
  publishNotReadyAddresses: true
  selector: {{- include "condorbox.selector" (list $ "submit") | nindent 4 }}
  # A browser looks for notebooks on the port after the pages'.
  ports:
    {{- range $next, $name := list "web" "notebooks" }}
    - name: {{ $name }}
      port: {{ add ($web.isPlain | ternary 8080 8443) $next }}
      targetPort: {{ $name }}
      appProtocol: {{ $web.isPlain | ternary "http" "https" }}
      {{- with $web.service.nodePort }}
      nodePort: {{ add . $next }}
      {{- end }}
    {{- end }}
{{- end }}
