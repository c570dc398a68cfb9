image:
  repository: ghcr.io/chartwright/chartwright
  # By default the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret with the keys app-id, private-key and webhook-secret, and database-url for Postgres.
# Without one, the log shows a link that creates the App, whose credentials are then kept on the volume.
existingSecret: ""

# Where GitHub and people reach the service. By default the ingress's host, with https.
publicURL: ""

github:
  url: https://github.com
  # The accounts that are served, or ["*"]. By default the App's owner.
  owners: []

# More than one needs Postgres.
replicas: 1

postgres:
  # Use the database at the Secret's database-url, and no volume.
  enabled: false

# SQLite's volume. The claim is kept when the release is uninstalled.
persistence:
  enabled: true
  existingClaim: ""
  storageClass: ""
  size: 5Gi

statusPages:
  # A Secret with the key status-password. Without it the pages are closed.
  existingSecret: ""

credentials:
  # A Secret with the key credentials.yaml, and any files that it names.
  existingSecret: ""

ca:
  # A ConfigMap with further certificate authorities to trust, in PEM.
  existingConfigMap: ""
  key: ca.crt

# For a proxy with a password, set HTTPS_PROXY from a Secret in extraEnv.
proxy:
  url: ""
  noProxy: []

# Private addresses, ranges or hosts that dependencies, registries and sites may be at.
allowNetwork: []
# Each may render a chart in a process of up to 1 GiB.
workers: 4
resync: 10m
# How long running work may take after SIGTERM. The pod gets ten seconds more.
shutdownTimeoutSeconds: 25
log:
  level: info
  format: text

# Every flag of `chartwright serve` is also a CHARTWRIGHT_ variable.
extraEnv: []

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # Leave it empty if TLS ends elsewhere.
  tlsSecret: ""
  annotations: {}

# Metrics have a port and a Service of their own, which the ingress does not reach.
metrics:
  enabled: false
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}

resources:
  requests:
    cpu: 100m
    memory: 256Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
