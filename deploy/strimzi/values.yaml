# The chart's values for user.yaml, and a listener on port 9093 with TLS and `authentication: {type: tls}`.
args: [-F, client.properties]
secrets: [my-cluster-cluster-ca-cert, lagprobe]
files:
  # The user's secret has a ca.crt too. That is the clients' CA, which does not verify brokers.
  client.properties: |
    bootstrap.servers=my-cluster-kafka-bootstrap:9093
    security.protocol=SSL
    ssl.ca.location=/secrets/my-cluster-cluster-ca-cert/ca.crt
    ssl.certificate.location=/secrets/lagprobe/user.crt
    ssl.key.location=/secrets/lagprobe/user.key
web:
  tokenSecret: lagprobe-token
