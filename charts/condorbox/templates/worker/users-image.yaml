{{- range $name, $group := include "condorbox.groups" . | fromYaml }}
{{- if $group.autoscaling.images }}
{{- $context := include "condorbox.podSecurityContext" (list $ $group (include "condorbox.writesShares" $)) | fromYaml }}
{{- /* Never root. Where folders are shared, the autoscaler puts the user's own ids in the place of these. */}}
{{- if eq $.Values.podSecurity "baseline" }}{{ $_ := mergeOverwrite $context (dict "runAsNonRoot" true "runAsUser" 50000 "runAsGroup" 50000) }}{{ end }}
{{- $owner := dict "fieldRef" (dict "fieldPath" "metadata.annotations['condorbox/owner']") }}
{{- $variables := list (dict "name" "OWNER_ONLY" "valueFrom" $owner) (dict "name" "POD_UID" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.uid"))) }}
---
# The autoscaler makes a pod from this for one user's image. docs/reference/permissions.md says what its author can reach.
apiVersion: v1
kind: PodTemplate
metadata:
  {{- include "condorbox.metadata" (list $ (print "worker-" $name) "worker") | nindent 2 }}
template:
  metadata:
    {{- include "condorbox.workerMetadata" (list $ $name $group) | nindent 4 }}
  spec:
    {{- include "condorbox.placement" (list $ (omit $group "serviceAccountName")) | nindent 4 }}
    securityContext: {{ toJson $context }}
    terminationGracePeriodSeconds: {{ add $group.drainSeconds 10 }}
    # A worker that comes back under its name shows that it crashed: see entrypoint/recovery/decide/crashes.py.
    restartPolicy: OnFailure
    initContainers:
      {{- include "condorbox.inject" $ | nindent 6 }}
      {{- include "condorbox.credentials" (list $ $group (list "pod-token" "$(POD_UID)") $variables) | nindent 6 }}
      {{- with $group.initContainers }}{{ toYaml . | nindent 6 }}{{ end }}
    containers:
      - name: worker
        image: set-by-the-autoscaler
        imagePullPolicy: {{ $group.autoscaling.imagePullPolicy }}
        command: [/opt/htcondor/bin/condorbox-node, worker]
        args: [{{ include "condorbox.name" $ }}-head]
        workingDir: /
        env:
          - { name: OS_IMAGE, valueFrom: { fieldRef: { fieldPath: "metadata.annotations['condorbox/image']" } } }
          - { name: OWNER_ONLY, valueFrom: {{ toJson $owner }} }
          - { name: SUBMIT_USER, valueFrom: {{ toJson $owner }} }
          - { name: IMAGE_JOBS_ONLY, value: "yes" }
          - { name: DEDICATED_SCHEDULER, value: none }
          {{- range $group.env }}
          {{- if not (has .name (list "OS_IMAGE" "OWNER_ONLY" "SUBMIT_USER" "IMAGE_JOBS_ONLY" "DEDICATED_SCHEDULER" "SHARED_HOMES")) }}
          - {{ toJson . }}
          {{- end }}
          {{- end }}
        {{- with $group.envFrom }}
        envFrom: {{ toJson . }}
        {{- end }}
        ports:
          - { name: htcondor, containerPort: 9618 }
        resources: {{ toJson $group.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: {{ ne $.Values.podSecurity "baseline" }}
          capabilities: { drop: [ALL] }
        terminationMessagePolicy: FallbackToLogsOnError # for the reason in a job's hold
        {{- include "condorbox.probes" $ | nindent 8 }}
        volumeMounts:
          {{- include "condorbox.mounts" $ | nindent 10 }}
          - { name: shm, mountPath: /dev/shm }
          - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
          {{- include "condorbox.sharedMounts" $ | nindent 10 }}
          {{- with $group.volumeMounts }}{{ toYaml . | nindent 10 }}{{ end }}
      {{- with $group.extraContainers }}{{ toYaml . | nindent 6 }}{{ end }}
    volumes:
      - { name: state, emptyDir: {} }
      {{- include "condorbox.volumes" (list $ $context (print "worker-" $name)) | nindent 6 }}
      - { name: shm, emptyDir: { medium: Memory, sizeLimit: {{ quote $group.shmSize }} } }
      - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
      {{- include "condorbox.sharedVolumes" $ | nindent 6 }}
      {{- with $group.volumes }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end }}
{{- end }}
