{{- if gt (int .Values.replicas) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "chartwright.name" . }}
  labels:
    {{- include "chartwright.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "chartwright.selector" . | nindent 6 }}
{{- end }}
