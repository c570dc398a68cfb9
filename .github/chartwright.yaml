charts:
  - path: charts/chartwright
    app: chartwright/chartwright
    pins:
      - ../../deploy/compose.yaml:services.chartwright.image
      - ../../deploy/kubernetes.yaml:spec.template.spec.containers[0].image
publish:
  - pages: chartwright/chartwright
