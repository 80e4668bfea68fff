{{- define "lagprobe.name" -}}
{{ contains "lagprobe" .Release.Name | ternary .Release.Name (print .Release.Name "-lagprobe") }}
{{- end }}

{{- define "lagprobe.labels" -}}
app.kubernetes.io/name: lagprobe
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* It ends with the labels, so that more can follow. */}}
{{- define "lagprobe.metadata" -}}
metadata:
  name: {{ include "lagprobe.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "lagprobe.labels" . | nindent 4 }}
{{- end }}

{{/* /readyz would take the page away just when it explains an outage. The kubelet has no client certificate. */}}
{{- define "lagprobe.probe" -}}
{{- if .Values.web.clientCaSecret -}}
tcpSocket: { port: web }
{{- else -}}
httpGet: { port: web, path: /healthz, scheme: {{ empty .Values.web.tlsSecret | ternary "HTTP" "HTTPS" }} }
{{- end }}
timeoutSeconds: 5
{{- end }}
