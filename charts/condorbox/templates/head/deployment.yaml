{{- if not .Values.externalPool.host }}
{{- $name := include "condorbox.name" . }}
{{- $head := deepCopy .Values.head }}
{{- $groups := include "condorbox.autoscaling" . }}
{{- if and $groups (not $head.serviceAccountName) }}{{ $_ := set $head "serviceAccountName" (print $name "-autoscaler") }}{{ end }}
{{- $context := include "condorbox.podSecurityContext" (list . $head false) | fromYaml }}
{{- $settings := dict "PODS_SERVICE" (print $name "-pods") "LIMITS_FILE" "/etc/condorbox-limits/limits.json" }}
{{- if .Values.metrics.enabled }}{{ $_ := set $settings "METRICS_PORT" (int .Values.metrics.port) }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "condorbox.metadata" (list . "head" "head") | nindent 2 }}
spec:
  replicas: 1
  strategy: { type: Recreate } # two negotiators would hand out the same slots
  selector:
    matchLabels: {{- include "condorbox.selector" (list . "head") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "condorbox.labels" (list . "head" $head.podLabels) | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: head
        checksum/config: {{ list ($head.config | default "") $groups | toJson | sha256sum }}
        {{- with $head.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "condorbox.placement" (list . $head) | nindent 6 }}
      securityContext: {{ toJson $context }}
      terminationGracePeriodSeconds: 15
      initContainers:
        {{- include "condorbox.credentials" (list . $head (list "credentials" "head") list) | nindent 8 }}
        {{- with $head.initContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      containers:
        - name: head
          {{- include "condorbox.image" (list . "head") | nindent 10 }}
          command: [/opt/htcondor/bin/condorbox-node, head]
          env: {{- include "condorbox.env" (list . $head $settings) | nindent 12 }}
          {{- with $head.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - { name: htcondor, containerPort: 9618 }
            {{- with $settings.METRICS_PORT }}
            - { name: metrics, containerPort: {{ . }} }
            {{- end }}
          resources: {{ toJson $head.resources }}
          securityContext: {{- include "condorbox.nodeSecurityContext" . | nindent 12 }}
          {{- include "condorbox.probes" . | nindent 10 }}
          volumeMounts:
            {{- include "condorbox.mounts" . | nindent 12 }}
            - { name: condorbox-limits, mountPath: /etc/condorbox-limits, readOnly: true }
            {{- with $head.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- if $groups }}
        # Only this container sees the service account's token.
        - name: autoscaler
          {{- include "condorbox.image" (list . "head") | nindent 10 }}
          args: [autoscale, /etc/condorbox/groups.json]
          {{- with $settings.METRICS_PORT }}
          env: [{ name: METRICS_PORT, value: "{{ include "condorbox.autoscalerPort" $ }}" }]
          ports: [{ name: autoscaler, containerPort: {{ include "condorbox.autoscalerPort" $ }} }]
          {{- end }}
          resources: {{ include "condorbox.autoscalerResources" . }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL]{{ if eq .Values.podSecurity "baseline" }}, add: [SETUID, SETGID]{{ end }} }
          volumeMounts:
            - { name: run, mountPath: /var/lib/htcondor/run }
            - { name: config, mountPath: /etc/condor/config.d, readOnly: true }
            - { name: groups, mountPath: /etc/condorbox, readOnly: true }
            - { name: api, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
        {{- end }}
        {{- with $head.extraContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes:
        {{- if ($head.persistence).enabled }}
        - { name: state, persistentVolumeClaim: { claimName: {{ $head.persistence.existingClaim | default (print $name "-head") | quote }} } }
        {{- else }}
        - { name: state, emptyDir: {} }
        {{- end }}
        {{- include "condorbox.volumes" (list . $context "head") | nindent 8 }}
        - { name: condorbox-limits, configMap: { name: {{ $name }}-limits } }
        {{- if $groups }}
        - { name: groups, configMap: { name: {{ $name }}-autoscaler } }
        - name: api
          projected:
            sources:
              - serviceAccountToken: { path: token }
              - configMap: { name: kube-root-ca.crt, items: [{ key: ca.crt, path: ca.crt }] }
              - downwardAPI: { items: [{ path: namespace, fieldRef: { fieldPath: metadata.namespace } }] }
        {{- end }}
        {{- with $head.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
