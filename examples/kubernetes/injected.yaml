# A pool on images that know nothing of HTCondor. To add a node to YAML of your own, copy the lines marked (+).
#
#   condorbox secret poolpasswd
#   kubectl create secret generic pool-password --from-file=poolpasswd
#   kubectl apply -f injected.yaml      # with your init image in it
#   kubectl exec -it deployment/submit -- /opt/htcondor/bin/condorbox-node shell
apiVersion: v1
kind: Service
metadata: { name: head }
spec:
  selector: { app: head }
  ports: [{ port: 9618 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: head }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: head } }
  template:
    metadata: { labels: { app: head } }
    spec:
      initContainers:
        - name: inject
          image: registry.example.org/condorbox/init:v1
          volumeMounts: [{ name: runtime, mountPath: /docker-init }]
      containers:
        - name: head
          image: alpine:3
          command: [/opt/htcondor/bin/condorbox-node, head]
          env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }]
          volumeMounts:
            - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
            - { name: password, mountPath: /run/secrets/poolpasswd, subPath: poolpasswd }
      volumes:
        - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
        - { name: password, secret: { secretName: pool-password, defaultMode: 0400 } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: submit }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: submit } }
  template:
    metadata: { labels: { app: submit } }
    spec:
      initContainers:
        - name: inject
          image: registry.example.org/condorbox/init:v1
          volumeMounts: [{ name: runtime, mountPath: /docker-init }]
      containers:
        - name: submit
          image: almalinux:9
          command: [/opt/htcondor/bin/condorbox-node, submit, head]
          env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }]
          volumeMounts:
            - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
            - { name: password, mountPath: /run/secrets/poolpasswd, subPath: poolpasswd }
            - { name: state, mountPath: /var/lib/htcondor }
      volumes:
        - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
        - { name: password, secret: { secretName: pool-password, defaultMode: 0400 } }
        - { name: state, emptyDir: {} } # a volume claim here keeps the queue and the homes
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: worker }
spec:
  replicas: 2
  selector: { matchLabels: { app: worker } }
  template:
    metadata: { labels: { app: worker } }
    spec:
      initContainers: # (+)
        - name: inject
          image: registry.example.org/condorbox/init:v1
          volumeMounts: [{ name: runtime, mountPath: /docker-init }]
      containers:
        - name: worker
          image: centos:centos7
          command: [/opt/htcondor/bin/condorbox-node, worker, head] # (+)
          env:
            - { name: OS_IMAGE, value: "centos:centos7" } # for jobs to match on
            # (+) unless the pod requests GPUs. A CUDA image may otherwise get, and offer, those of other pods.
            - { name: NVIDIA_VISIBLE_DEVICES, value: void }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: 1, memory: 1Gi } # the worker offers these
          readinessProbe:
            exec: { command: [/opt/htcondor/bin/condorbox-node, ready] }
            timeoutSeconds: 45
          volumeMounts: # (+)
            - { name: runtime, mountPath: /opt/htcondor, subPath: htcondor, readOnly: true }
            - { name: password, mountPath: /run/secrets/poolpasswd, subPath: poolpasswd }
      volumes: # (+)
        - { name: runtime, emptyDir: { sizeLimit: 256Mi } }
        - { name: password, secret: { secretName: pool-password, defaultMode: 0400 } }
