{{- if .Values.prometheusRule.enabled -}}
{{- $rules := .Files.Get "alerts.yml" | fromYaml }}
{{- if not $rules.groups }}
{{- fail "the chart's alerts.yml must be a link to deploy/alerts.yml; copy the chart with cp -rL" }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "lagprobe.metadata" . }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}
