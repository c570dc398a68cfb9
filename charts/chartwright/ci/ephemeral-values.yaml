existingSecret: chartwright
persistence: {enabled: false}
