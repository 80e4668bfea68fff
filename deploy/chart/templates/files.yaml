apiVersion: v1
kind: ConfigMap
{{ include "lagprobe.metadata" . }}
data:
  {{- toYaml .Values.files | nindent 2 }}
