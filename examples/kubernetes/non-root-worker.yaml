# One more worker for injected.yaml, fit for a namespace that enforces the `restricted` Pod Security level.
# Its jobs share its uid, so it never mounts the password: an init container derives a worker's credentials.
apiVersion: apps/v1
kind: Deployment
metadata: { name: non-root-worker }
spec:
  selector: { matchLabels: { app: non-root-worker } }
  template:
    metadata: { labels: { app: non-root-worker } }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: inject
          image: registry.example.org/condorbox/init:v1
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: runtime, mountPath: /docker-init }]
        - name: credentials
          image: registry.example.org/condorbox/init:v1
          args: [credentials, worker, /credentials]
          securityContext: *confined
          volumeMounts:
            - { name: password, mountPath: /run/secrets }
            - { name: credentials, mountPath: /credentials }
      containers:
        - name: worker
          image: centos:centos7
          command: [/opt/htcondor/bin/condorbox-node, worker, head]
          env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }] # unless the pod requests GPUs
          securityContext: *confined
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: 1, memory: 1Gi }
          volumeMounts:
            - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
            - { name: credentials, mountPath: /run/secrets/condor, readOnly: true }
            - { name: state, mountPath: /var/lib/htcondor }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
        - { name: password, secret: { secretName: pool-password, defaultMode: 0400 } }
        - { name: credentials, emptyDir: { medium: Memory } }
        - { name: state, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
