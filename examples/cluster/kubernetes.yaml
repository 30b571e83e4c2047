# A job with roles by hand: a scheduler, 2 servers and 4 workers, which find each other and the
# job's secret through the shared volume. Put in your image, storage class, data and sizes, and then:
#
#   kubectl apply -f kubernetes.yaml && kubectl logs -f job/clickmill-scheduler
#
# `kubectl delete job -l app=clickmill` saves a checkpoint, and applying the file again carries on.
#
# This file has NOT been run on a cluster. It passes the Kubernetes 1.33 schemas in strict mode
# (kubernetes-validate). Its commands were run on one machine, each pod's command as process 1 of a
# PID namespace: stopped all at once, resumed, and finished.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: clickmill
spec:
  accessModes: [ReadWriteMany]
  storageClassName: your-shared-storage
  resources:
    requests: {storage: 200Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: clickmill-scheduler
  labels: {app: clickmill}
spec:
  backoffLimit: 20
  podReplacementPolicy: Failed # Not while the last one is still saving.
  podFailurePolicy:
    rules:
      - action: FailJob # Bad settings or data would only fail again.
        onExitCodes: {operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 300 # On SIGTERM it saves, within this time.
      # One user in all pods, since only its owner can read the secret.
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: scheduler
          image: your-clickmill-image
          command: [clickmill, scheduler]
          args:
            - --model=deepfm
            - --data=/shared/logs/*.tsv
            - --out=/shared/model
            - --resume
            - --servers=2
            - --workers=4
            - --set=cluster.join_timeout=900 # Pods may wait for a node, or for the image.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          volumeMounts: [{name: shared, mountPath: /shared}]
      volumes: [{name: shared, persistentVolumeClaim: {claimName: clickmill}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: clickmill-servers
  labels: {app: clickmill}
spec:
  parallelism: 2 # As --servers.
  completions: 2
  backoffLimit: 100
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 300
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: server
          image: your-clickmill-image
          command: [clickmill, server]
          args: [--join=/shared/model, --join-timeout=900, --threads=2]
          resources:
            requests: {cpu: "2", memory: 16Gi}
            limits: {memory: 16Gi} # The table takes its budget from this, and without it from the node.
          volumeMounts: [{name: shared, mountPath: /shared}]
      volumes: [{name: shared, persistentVolumeClaim: {claimName: clickmill}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: clickmill-workers
  labels: {app: clickmill}
spec:
  parallelism: 4 # As --workers.
  completions: 4
  backoffLimit: 100
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 300 # On SIGTERM it hands its work back, and leaves.
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: worker
          image: your-clickmill-image
          command: [clickmill, worker]
          args: [--join=/shared/model, --join-timeout=900, --threads=8]
          resources:
            requests: {cpu: "8", memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts: [{name: shared, mountPath: /shared}]
      volumes: [{name: shared, persistentVolumeClaim: {claimName: clickmill}}]
