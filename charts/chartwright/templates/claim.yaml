{{- if and .Values.persistence.enabled (not .Values.persistence.existingClaim) (not .Values.postgres.enabled) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "chartwright.name" . }}
  labels:
    {{- include "chartwright.labels" . | nindent 4 }}
  annotations:
    # It may hold the only copy of the App's private key.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
