# Four shards as an Indexed Job, and a Job that merges them. See clusters.md.
# It matches the Kubernetes 1.33 schema, but has not been run on a cluster.
#
# You provide an image built from the repository's Dockerfile, a ReadWriteMany claim `study` that holds
# the experiment and its events and that user 65532 can write,
# and a Secret `reenact` with your providers' keys and CACHE, a postgres:// address.
#
#     kubectl apply -f kubernetes-shards.yml
#     kubectl wait --for=condition=complete --timeout=24h job/reenact-shards
#     kubectl patch job/reenact-merge -p '{"spec":{"suspend":false}}'
apiVersion: batch/v1
kind: Job
metadata:
  name: reenact-shards
spec:
  completionMode: Indexed
  completions: 4 # and the 4 in --shard, and the folders to merge
  parallelism: 4
  backoffLimitPerIndex: 5 # a new pod resumes its shard
  podReplacementPolicy: Failed # never two pods in one folder
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      - action: FailIndex # bad input or a failed pilot, which no retry mends
        onExitCodes: { containerName: reenact, operator: In, values: [2, 4] }
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 180 # to save the calls in flight
      containers:
        - name: reenact
          image: your-registry.example/reenact
          workingDir: /study
          command: [reenact, run, experiment.toml]
          args:
            - --shard=$(SHARD)/4
            - --out=results/shard-$(SHARD)
            - --cache=$(CACHE)
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom: [{ secretRef: { name: reenact } }]
          volumeMounts: [{ name: study, mountPath: /study }]
      volumes: [{ name: study, persistentVolumeClaim: { claimName: study } }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reenact-merge
spec:
  suspend: true # until the shards are done
  backoffLimit: 0 # 4 and 5 are results
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: reenact
          image: your-registry.example/reenact
          workingDir: /study/results
          command: [reenact, merge, shard-0, shard-1, shard-2, shard-3, --out=merged]
          volumeMounts: [{ name: study, mountPath: /study }]
      volumes: [{ name: study, persistentVolumeClaim: { claimName: study } }]
