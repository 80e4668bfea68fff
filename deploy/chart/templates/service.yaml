apiVersion: v1
kind: Service
{{ include "lagprobe.metadata" . }}
spec:
  selector:
    {{- include "lagprobe.labels" . | nindent 4 }}
  ports:
    - { name: web, port: 9308, targetPort: web }
