# A user who may only describe. It belongs in the namespace of the Kafka called my-cluster.
apiVersion: kafka.strimzi.io/v1 # v1beta2 before Strimzi 0.49
kind: KafkaUser
metadata:
  name: lagprobe
  labels: { strimzi.io/cluster: my-cluster }
spec:
  authentication: { type: tls }
  authorization: # leave this out if the Kafka has no authorization
    type: simple
    acls:
      - resource: { type: group, name: "*", patternType: literal }
        operations: [Describe]
      - resource: { type: topic, name: "*", patternType: literal }
        operations: [Describe, DescribeConfigs]
