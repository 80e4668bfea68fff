{{- if .Values.state.persistent -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "lagprobe.metadata" . }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: {{ quote .Values.state.size }} }
  {{- with .Values.state.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
