image:
  repository: lagprobe # where you have pushed it
  tag: "" # the chart's appVersion
  pullSecrets: [] # names

# The flags of `serve`, such as [-F, client.properties, --crit-age, 15m]. A relative path names one of `files`.
args: []
# Names and texts of files that hold no secret: client properties, the config file, rules. A change restarts the pod.
files: {}
# Names of existing Secrets. Each key becomes the file /secrets/NAME/KEY.
secrets: []
# As in a container, such as LAGPROBE_WEBHOOK with a secretKeyRef.
env: []

# Who is answered: set tokenSecret, clientCaSecret or open. Each *Secret names an existing Secret.
web:
  tokenSecret: "" # with the key `token`
  tlsSecret: "" # with tls.crt and tls.key, for HTTPS
  clientCaSecret: "" # with ca.crt, to require a client certificate. It needs tlsSecret
  open: false

state:
  persistent: true # with false, each new pod starts with no history, and forgets every stall
  size: 1Gi
  storageClass: "" # the cluster's default

serviceMonitor:
  enabled: false
  labels: {} # those by which your Prometheus selects it
  tlsConfig: {} # as in a ServiceMonitor, with web.tlsSecret

# The rules cover every lagprobe that a Prometheus scrapes, so enable them in one release only.
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: { cpu: 50m, memory: 128Mi }
# On OpenShift, which assigns them, set each to null.
user: { runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532 }
serviceAccountName: "" # an existing one, as for an IAM role
podAnnotations: {}
nodeSelector: {}
tolerations: []
