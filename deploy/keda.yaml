# Scales the Deployment billing by the lag of the group billing. Both objects, and a copy of the token's Secret,
# belong in that Deployment's namespace.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: billing
spec:
  scaleTargetRef: { name: billing }
  minReplicaCount: 1 # a group with no commits has no lag, so it could not wake from 0
  maxReplicaCount: 12 # at most the number of partitions, which this scaler does not know
  # There is no `fallback`, so the replicas stay as they are while lagprobe answers 503.
  triggers:
    - type: metrics-api
      metadata:
        url: http://lagprobe.kafka.svc:9308/api/groups/billing/lag # with named clusters, add ?cluster=NAME
        valueLocation: lag
        targetValue: "1000" # for each replica
        authMode: bearer
      authenticationRef: { name: lagprobe }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: lagprobe
spec:
  secretTargetRef:
    - { parameter: token, name: lagprobe-token, key: token }
