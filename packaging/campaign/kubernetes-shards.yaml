# Runs a campaign as four shards, each of which writes a folder on a shared volume. kubernetes-merge.yaml joins them.
# In place of YOUR_IMAGE, name an image of your own that has sh and brokerlab on its PATH. See docs/reference/explore.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: brokerlab-results
spec:
  # Pods on several machines write to it, so it needs a storage class that allows that.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: brokerlab-shards
spec:
  completionMode: Indexed
  # SHARDS, below, must equal completions.
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: YOUR_IMAGE
          workingDir: /results
          env:
            - {name: SCENARIO, value: failover}
            - {name: SEEDS, value: "20000"}
            - {name: SHARDS, value: "4"}
          command:
            - sh
            - -c
            - |
              out="shards/$JOB_COMPLETION_INDEX"
              brokerlab explore "$SCENARIO" --seeds "$SEEDS" --shard "$JOB_COMPLETION_INDEX/$SHARDS" --out "$out"
              status=$?
              # A finding or an undecided run is a result, which the merge reports and a retry would only repeat.
              case $status in
                1 | 3) test ! -e "$out/unfinished.txt" ;;
                *) exit $status ;;
              esac
          resources:
            requests: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: brokerlab-results}
