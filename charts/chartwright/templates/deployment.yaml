{{- include "chartwright.validate" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "chartwright.name" . }}
  labels:
    {{- include "chartwright.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.postgres.enabled }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "chartwright.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "chartwright.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service's variables would begin with CHARTWRIGHT_, like the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownTimeoutSeconds 10 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: chartwright
          {{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default (trimPrefix "v" .Chart.AppVersion)) }}
          image: {{ list $image .Values.image.digest | compact | join "@" | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            {{- include "chartwright.env" . | trim | nindent 12 }}
            {{- with .Values.existingSecret }}
            - name: CHARTWRIGHT_APP_ID
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: app-id}
            {{- end }}
            {{- if .Values.postgres.enabled }}
            - name: CHARTWRIGHT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.existingSecret }}, key: database-url}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 9090}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            {{- if .Values.existingSecret }}
            httpGet: {path: /readyz, port: http}
            {{- else }}
            # The setup page must be reachable before there is an App.
            httpGet: {path: /healthz, port: http}
            {{- end }}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- range $name, $source := dict "app" .Values.existingSecret "status" .Values.statusPages.existingSecret "credentials" .Values.credentials.existingSecret "ca" .Values.ca.existingConfigMap }}
            {{- if $source }}
            - {name: {{ $name }}, mountPath: /etc/chartwright/{{ $name }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        - name: data
          {{- if and .Values.persistence.enabled (not .Values.postgres.enabled) }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "chartwright.name" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- with .Values.existingSecret }}
        - name: app
          secret:
            secretName: {{ quote . }}
            defaultMode: 0440
            items:
              - {key: private-key, path: private-key}
              - {key: webhook-secret, path: webhook-secret}
        {{- end }}
        {{- with .Values.statusPages.existingSecret }}
        - name: status
          secret:
            secretName: {{ quote . }}
            defaultMode: 0440
            items:
              - {key: status-password, path: status-password}
        {{- end }}
        {{- with .Values.credentials.existingSecret }}
        - name: credentials
          secret:
            secretName: {{ quote . }}
            defaultMode: 0440
        {{- end }}
        {{- with .Values.ca.existingConfigMap }}
        - name: ca
          configMap:
            name: {{ quote . }}
            items:
              - {key: {{ quote $.Values.ca.key }}, path: ca.crt}
        {{- end }}
