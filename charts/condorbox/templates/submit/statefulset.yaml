{{- if include "condorbox.hasSubmit" . }}
{{- $name := include "condorbox.name" . }}
{{- $submit := .Values.submit }}
{{- $external := .Values.externalPool.host }}
{{- $context := include "condorbox.podSecurityContext" (list . $submit (include "condorbox.writesShares" .)) | fromYaml }}

{{- $settings := dict "SUBMIT_NAME" $submit.name "SUBMIT_USER" (join "," $submit.users) "LIMITS_FILE" "/etc/condorbox-limits/limits.json" }}
{{- $followsUsers := eq .Values.podSecurity "baseline" }}
{{- range $submit.env }}{{ if eq .name "SUBMIT_USER" }}{{ $followsUsers = false }}{{ end }}{{ end }}
{{- if $followsUsers }}
  {{- $_ := set $settings "SUBMIT_USER" (dict "configMapKeyRef" (dict "name" (print $name "-users") "key" "users")) }}
  {{- $_ := set $settings "SUBMIT_USER_FILE" "/etc/condorbox/users" }}
{{- end }}
{{- if not $external }}{{ $_ := set $settings "PODS_SERVICE" (print $name "-pods") }}{{ end }}
{{- if include "condorbox.listens" . }}{{ $_ := set $settings "POOL_LISTEN_PORT" 9620 }}{{ end }}
{{- $web := include "condorbox.web" . | fromYaml }}
{{- with $web }}{{ $_ := merge $settings (include "condorbox.webSettings" . | fromYaml) }}{{ end }}
{{- with include "condorbox.sharedDirs" . }}{{ $_ := set $settings "SHARED_DIRS" . }}{{ end }}
{{- if (.Values.homes).claim }}{{ $_ := set $settings "SHARED_HOMES" "yes" }}{{ end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "condorbox.metadata" (list . "submit" "submit") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}-submit
  # Otherwise a pod that never became ready could not be fixed by an upgrade.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "condorbox.selector" (list . "submit") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "condorbox.labels" (list . "submit" $submit.podLabels) | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: submit
        checksum/config: {{ $submit.config | default "" | sha256sum }}
        {{- with $submit.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "condorbox.placement" (list . $submit) | nindent 6 }}
      securityContext: {{ toJson $context }}
      terminationGracePeriodSeconds: 15
      initContainers:
        {{- if $submit.image }}{{ include "condorbox.inject" . | nindent 8 }}{{ end }}
        {{- if not $external }}{{ include "condorbox.credentials" (list . $submit (list "credentials" "submit") list) | nindent 8 }}{{ end }}
        {{- with $submit.initContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      containers:
        - name: submit
          {{- if $submit.image }}
          image: {{ quote $submit.image }}
          {{- else }}
          {{- include "condorbox.image" (list . "submit") | nindent 10 }}
          {{- end }}
          command: [/opt/htcondor/bin/condorbox-node, submit]
          args: [{{ $external | default (print $name "-head") | quote }}]
          env: {{- include "condorbox.env" (list . $submit $settings) | nindent 12 }}
          {{- with $submit.envFrom }}
          envFrom: {{ toJson . }}
          {{- end }}
          ports:
            - { name: htcondor, containerPort: 9618 }
            {{- with $settings.POOL_LISTEN_PORT }}
            - { name: clients, containerPort: {{ . }} }
            {{- end }}
            {{- with $settings.WEB_PORT }}
            - { name: web, containerPort: {{ . }} }
            - { name: notebooks, containerPort: {{ add1 . }} }
            {{- end }}
          resources: {{ toJson $submit.resources }}
          securityContext: {{- include "condorbox.nodeSecurityContext" . | nindent 12 }}
          {{- $probes := include "condorbox.probes" . | fromYaml }}
          {{- /* Six hours, in case it has homes to move. */}}
          {{- if (.Values.homes).claim }}{{ $_ := set $probes.startupProbe "failureThreshold" 10800 }}{{ end }}
          {{- toYaml $probes | nindent 10 }}
          volumeMounts:
            {{- include "condorbox.mounts" . | nindent 12 }}
            - { name: condorbox-limits, mountPath: /etc/condorbox-limits, readOnly: true }
            - { name: shm, mountPath: /dev/shm }
            {{- if $submit.image }}
            - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
            {{- end }}
            {{- if $followsUsers }}
            - { name: condorbox-users, mountPath: /etc/condorbox, readOnly: true }
            {{- end }}
            {{- with include "condorbox.homesMount" . }}
            {{ . }}
            - { name: state, mountPath: /var/lib/htcondor-volume } # where it finds the homes to move
            {{- end }}
            {{- include "condorbox.webMounts" $web | nindent 12 }}
            {{- include "condorbox.sharedMounts" . | nindent 12 }}
            {{- with $submit.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- with $submit.extraContainers }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes:
        {{- if not $submit.persistence.enabled }}
        - { name: state, emptyDir: {} }
        {{- else if $submit.persistence.existingClaim }}
        - { name: state, persistentVolumeClaim: { claimName: {{ quote $submit.persistence.existingClaim }} } }
        {{- end }}
        {{- include "condorbox.volumes" (list . $context "submit") | nindent 8 }}
        - { name: condorbox-limits, configMap: { name: {{ $name }}-limits } }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: {{ $submit.shmSize | default "1Gi" | quote }} } }
        {{- if $submit.image }}
        - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
        {{- end }}
        {{- if $followsUsers }}
        - { name: condorbox-users, configMap: { name: {{ $name }}-users } }
        {{- end }}
        {{- include "condorbox.homesVolume" . | nindent 8 }}
        {{- include "condorbox.webVolumes" $web | nindent 8 }}
        {{- include "condorbox.sharedVolumes" . | nindent 8 }}
        {{- with $submit.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
  {{- if and $submit.persistence.enabled (not $submit.persistence.existingClaim) }}
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ include "condorbox.claimSize" . | quote }} } }
        {{- if kindIs "string" $submit.persistence.storageClass }}
        storageClassName: {{ quote $submit.persistence.storageClass }}
        {{- end }}
  {{- end }}
{{- end }}
