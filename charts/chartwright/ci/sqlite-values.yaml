existingSecret: chartwright
statusPages: {existingSecret: chartwright}
ingress: {enabled: true, className: nginx, host: chartwright.example.com, tlsSecret: chartwright-tls}
