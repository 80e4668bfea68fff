# Every value of the chart that can be set together with the others.
image: { repository: registry.example.com/lagprobe, tag: "1.2", pullSecrets: [registry] }
args: [--config, config.toml, --all-clusters, --rules, rules.toml, --crit-lag, 1000000]
files:
  config.toml: |
    [cluster.prod]
    command-config = "/secrets/prod.example.com/client.properties"
  rules.toml: |
    [[group]]
    match = "billing"
    labels = { team = "payments" }
    webhook = "${file:/secrets/hooks/payments}"
secrets: [prod.example.com, hooks]
env:
  - name: LAGPROBE_WEBHOOK
    valueFrom:
      secretKeyRef: { name: hooks, key: others }
web: { tokenSecret: token, tlsSecret: web, clientCaSecret: web }
state: { size: 2Gi, storageClass: fast }
serviceMonitor:
  enabled: true
  labels: { release: prometheus }
  tlsConfig:
    serverName: lagprobe.kafka.svc
    ca: { secret: { name: scraper, key: ca.crt } }
    cert: { secret: { name: scraper, key: tls.crt } }
    keySecret: { name: scraper, key: tls.key }
prometheusRule:
  enabled: true
  labels: { release: prometheus }
resources:
  limits: { memory: 1Gi }
user: { runAsUser: null, runAsGroup: null, fsGroup: null }
serviceAccountName: lagprobe
podAnnotations: { example.com/owner: platform }
nodeSelector: { kubernetes.io/arch: arm64 }
tolerations: [{ key: monitoring, operator: Exists }]
