{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "lagprobe.metadata" . }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "lagprobe.labels" . | nindent 6 }}
  endpoints:
    - port: web
      interval: 15s
      # Keeps `cluster` and the teams' labels, where the target has labels of the same names.
      honorLabels: true
      {{- if .Values.web.tlsSecret }}
      scheme: https
      tlsConfig: {{ toJson .Values.serviceMonitor.tlsConfig }}
      {{- end }}
      {{- with .Values.web.tokenSecret }}
      authorization:
        credentials: { name: {{ quote . }}, key: token }
      {{- end }}
      # The rules expect this job. An alert outlasts a pod only if no label names the pod.
      relabelings:
        - { action: replace, targetLabel: job, replacement: lagprobe }
        - { action: replace, targetLabel: instance, replacement: "{{ include "lagprobe.name" . }}.{{ .Release.Namespace }}" }
        - { action: labeldrop, regex: pod }
{{- end }}
