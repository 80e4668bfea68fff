{{- $web := .Values.web }}
{{- if not (or $web.tokenSecret $web.clientCaSecret $web.open) }}
{{- fail "say who may read the lag: set web.tokenSecret, web.clientCaSecret or web.open" }}
{{- end }}
{{- if and $web.tokenSecret $web.open }}
{{- fail "set web.tokenSecret or web.open, not both" }}
{{- end }}
{{- if and $web.clientCaSecret (not $web.tlsSecret) }}
{{- fail "web.clientCaSecret needs web.tlsSecret" }}
{{- end }}
{{- $secrets := concat .Values.secrets (list $web.tokenSecret $web.tlsSecret $web.clientCaSecret) | compact | uniq -}}
apiVersion: apps/v1
kind: Deployment
{{ include "lagprobe.metadata" . }}
spec:
  # One process at a time can hold the state, and a second would post every change again.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "lagprobe.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lagprobe.labels" . | nindent 8 }}
      annotations:
        checksum/files: {{ toJson .Values.files | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- with .Values.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
        {{- with .Values.user }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      containers:
        - name: lagprobe
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          workingDir: /etc/lagprobe
          args:
            - serve
            - --listen=:9308
            {{- if $web.open }}
            - --web-open
            {{- end }}
            {{- with $web.tokenSecret }}
            - --web-token-file=/secrets/{{ . }}/token
            {{- end }}
            {{- with $web.tlsSecret }}
            - --web-cert=/secrets/{{ . }}/tls.crt
            - --web-key=/secrets/{{ . }}/tls.key
            {{- end }}
            {{- with $web.clientCaSecret }}
            - --web-client-ca=/secrets/{{ . }}/ca.crt
            {{- end }}
            {{- range .Values.args }}
            {{- /* Helm would write the number 1000000 as 1e+06. */}}
            - {{ kindIs "string" . | ternary . (toJson .) | quote }}
            {{- end }}
          env: {{ toJson .Values.env }}
          ports:
            - { name: web, containerPort: 9308 }
          startupProbe:
            {{- include "lagprobe.probe" . | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            {{- include "lagprobe.probe" . | nindent 12 }}
          readinessProbe:
            {{- include "lagprobe.probe" . | nindent 12 }}
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /state }
            - { name: files, mountPath: /etc/lagprobe, readOnly: true }
            {{- range $number, $name := $secrets }}
            - { name: secret-{{ $number }}, mountPath: /secrets/{{ $name }}, readOnly: true }
            {{- end }}
      volumes:
        - name: state
          {{- if .Values.state.persistent }}
          persistentVolumeClaim: { claimName: {{ include "lagprobe.name" . }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: files
          configMap: { name: {{ include "lagprobe.name" . }} }
        {{- range $number, $name := $secrets }}
        - name: secret-{{ $number }}
          secret: { secretName: {{ quote $name }} }
        {{- end }}
