# Joins the shards of kubernetes-shards.yaml, once that Job has ended. Its log is the campaign's summary, and it fails
# unless the campaign passes. The findings are in the folder merged, on the volume.
apiVersion: batch/v1
kind: Job
metadata:
  name: brokerlab-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: YOUR_IMAGE
          workingDir: /results
          command: [sh, -c, brokerlab explore --merge shards/* --out merged]
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: brokerlab-results}
