# Empty claims, and a pod through which to fill them from backups. docs/kubernetes/backups.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: restored-submit }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 10Gi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: restored-head }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Pod
metadata: { name: restore }
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  # With the chart's podSecurity: restricted, give its uid instead: { runAsUser: 40001, fsGroup: 40001 }
  securityContext: { runAsUser: 0 }
  containers:
    - name: restore
      image: registry.example.org/condorbox/init:v1
      command: [/opt/htcondor/libexec/busybox, sleep, "86400"]
      volumeMounts:
        - { name: submit, mountPath: /volumes/submit }
        - { name: head, mountPath: /volumes/head }
        # - { name: homes, mountPath: /volumes/homes }
  volumes:
    - { name: submit, persistentVolumeClaim: { claimName: restored-submit } }
    - { name: head, persistentVolumeClaim: { claimName: restored-head } }
    # If the pool had homes.claim, make an empty ReadWriteMany claim, and take the # from both lines for it.
    # - { name: homes, persistentVolumeClaim: { claimName: restored-homes } }
