existingSecret: chartwright
postgres: {enabled: true}
replicas: 3
publicURL: https://chartwright.example.com
github: {url: "https://github.example.com", owners: [acme, acme-labs]}
statusPages: {existingSecret: chartwright-status}
credentials: {existingSecret: chartwright-credentials}
ca: {existingConfigMap: company-ca}
proxy: {url: "http://proxy.example.com:3128", noProxy: [.example.com, .svc]}
allowNetwork: [registry.example.com]
shutdownTimeoutSeconds: 120
metrics: {enabled: true, serviceMonitor: {enabled: true, labels: {release: prometheus}}}
