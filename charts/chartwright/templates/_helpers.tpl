{{/* Short enough for the suffix -metrics. */}}
{{- define "chartwright.name" -}}
{{- ternary .Release.Name (printf "%s-chartwright" .Release.Name) (contains "chartwright" .Release.Name) | replace "." "-" | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "chartwright.selector" -}}
app.kubernetes.io/name: chartwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "chartwright.labels" -}}
{{ include "chartwright.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "chartwright.publicURL" -}}
{{- .Values.publicURL | default (ternary (printf "https://%s" .Values.ingress.host) "" .Values.ingress.enabled) | trimSuffix "/" -}}
{{- end -}}

{{- define "chartwright.validate" -}}
{{- if and .Values.postgres.enabled (not .Values.existingSecret) -}}
{{- fail "postgres.enabled needs existingSecret: a Secret with the keys app-id, private-key, webhook-secret and database-url" -}}
{{- end -}}
{{- if and (gt (int .Values.replicas) 1) (not .Values.postgres.enabled) -}}
{{- fail "SQLite serves one replica; set postgres.enabled, or replicas to 1" -}}
{{- end -}}
{{- if not (or .Values.persistence.enabled .Values.existingSecret) -}}
{{- fail "without a volume, a restart would lose the App's credentials; set existingSecret, or persistence.enabled" -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) -}}
{{- fail "ingress.enabled needs ingress.host" -}}
{{- end -}}
{{- if and .Values.metrics.serviceMonitor.enabled (not .Values.metrics.enabled) -}}
{{- fail "metrics.serviceMonitor.enabled needs metrics.enabled" -}}
{{- end -}}
{{- end -}}

{{/* The variables that have a plain value. One that is empty, or that extraEnv sets, is left out. */}}
{{- define "chartwright.env" -}}
{{- $v := .Values -}}
{{- $env := dict
  "HOME" "/tmp"
  "CHARTWRIGHT_DATA" "/data/chartwright"
  "CHARTWRIGHT_PUBLIC_URL" (include "chartwright.publicURL" .)
  "CHARTWRIGHT_GITHUB_URL" $v.github.url
  "CHARTWRIGHT_OWNERS" (join "," $v.github.owners)
  "CHARTWRIGHT_ALLOW_NETWORK" (join "," $v.allowNetwork)
  "CHARTWRIGHT_WORKERS" (toString $v.workers)
  "CHARTWRIGHT_RESYNC" $v.resync
  "CHARTWRIGHT_SHUTDOWN_TIMEOUT" (printf "%ds" (int $v.shutdownTimeoutSeconds))
  "CHARTWRIGHT_LOG_LEVEL" $v.log.level
  "CHARTWRIGHT_LOG_FORMAT" $v.log.format
  "CHARTWRIGHT_METRICS_LISTEN" (and $v.metrics.enabled ":9090")
  "CHARTWRIGHT_PRIVATE_KEY_FILE" (and $v.existingSecret "/etc/chartwright/app/private-key")
  "CHARTWRIGHT_WEBHOOK_SECRET_FILE" (and $v.existingSecret "/etc/chartwright/app/webhook-secret")
  "CHARTWRIGHT_STATUS_PASSWORD_FILE" (and $v.statusPages.existingSecret "/etc/chartwright/status/status-password")
  "CHARTWRIGHT_CREDENTIALS_FILE" (and $v.credentials.existingSecret "/etc/chartwright/credentials/credentials.yaml")
  "CHARTWRIGHT_CA_FILE" (and $v.ca.existingConfigMap "/etc/chartwright/ca/ca.crt")
  "HTTPS_PROXY" $v.proxy.url
  "HTTP_PROXY" $v.proxy.url
  "http_proxy" $v.proxy.url
  "NO_PROXY" (join "," $v.proxy.noProxy)
-}}
{{- range $v.extraEnv }}{{ $env = omit $env .name }}{{ end -}}
{{- range $name, $value := $env }}
{{- if $value }}
- name: {{ $name }}
  value: {{ $value | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end -}}
