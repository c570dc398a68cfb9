# Rendered from charts/chartwright. It needs the Secret chartwright: see docs/deploy.md.
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: chartwright
  labels:
    app.kubernetes.io/name: chartwright
    app.kubernetes.io/instance: "chartwright"
  annotations:
    # It may hold the only copy of the App's private key.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: v1
kind: Service
metadata:
  name: chartwright
  labels:
    app.kubernetes.io/name: chartwright
    app.kubernetes.io/instance: "chartwright"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: chartwright
    app.kubernetes.io/instance: "chartwright"
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chartwright
  labels:
    app.kubernetes.io/name: chartwright
    app.kubernetes.io/instance: "chartwright"
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: chartwright
      app.kubernetes.io/instance: "chartwright"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: chartwright
        app.kubernetes.io/instance: "chartwright"
    spec:
      automountServiceAccountToken: false
      # A Service's variables would begin with CHARTWRIGHT_, like the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: chartwright
          image: "ghcr.io/chartwright/chartwright:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve]
          env:
            - name: CHARTWRIGHT_DATA
              value: "/data/chartwright"
            - name: CHARTWRIGHT_GITHUB_URL
              value: "https://github.com"
            - name: CHARTWRIGHT_LOG_FORMAT
              value: "text"
            - name: CHARTWRIGHT_LOG_LEVEL
              value: "info"
            - name: CHARTWRIGHT_PRIVATE_KEY_FILE
              value: "/etc/chartwright/app/private-key"
            - name: CHARTWRIGHT_RESYNC
              value: "10m"
            - name: CHARTWRIGHT_SHUTDOWN_TIMEOUT
              value: "25s"
            - name: CHARTWRIGHT_WEBHOOK_SECRET_FILE
              value: "/etc/chartwright/app/webhook-secret"
            - name: CHARTWRIGHT_WORKERS
              value: "4"
            - name: HOME
              value: "/tmp"
            - name: CHARTWRIGHT_APP_ID
              valueFrom:
                secretKeyRef: {name: "chartwright", key: app-id}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: app, mountPath: /etc/chartwright/app, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: "chartwright"
        - name: tmp
          emptyDir: {}
        - name: app
          secret:
            secretName: "chartwright"
            defaultMode: 0440
            items:
              - {key: private-key, path: private-key}
              - {key: webhook-secret, path: webhook-secret}
