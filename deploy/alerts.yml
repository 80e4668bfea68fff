# Prometheus alert rules for `lagprobe serve`. They expect the scrape job to be called lagprobe.
#
# lagprobe decides who is paged, and says so in lagprobe_group_check_state. So thresholds and
# exceptions belong in its flags and its --rules, and not here.
#
# An alert has the labels of its series, so Alertmanager can route by `cluster` and by the labels
# that --rules gives a group. The rules work without those too.
#
# A partial view must last 15 minutes, to ride out a rolling restart of the brokers; raise that if
# yours take longer.
groups:
  - name: lagprobe-sight
    rules:
      - alert: LagprobeDown
        expr: up{job="lagprobe"} == 0 or absent(up{job="lagprobe"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Prometheus cannot scrape lagprobe, so no consumer is being watched.

      - alert: LagprobeDataStale
        expr: lagprobe_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: lagprobe has no fresh lag{{ with $labels.cluster }} of {{ . }}{{ end }}. Its log and its page say why.

      - alert: LagprobeCoverageIncomplete
        expr: lagprobe_coverage{coverage="complete"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: >-
            Some lag{{ with $labels.cluster }} of {{ . }}{{ end }} cannot be read,
            or may be hidden. lagprobe's log and its page say why.

      # lagprobe_brokers is there if Kafka answered.
      - alert: KafkaGroupUnknown
        expr: |
          lagprobe_group_check_state == 3
            and on (job, instance, cluster) lagprobe_brokers
            unless on (job, instance, cluster, group) lagprobe_group_watched == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Group {{ $labels.group }}{{ with $labels.cluster }} on {{ . }}{{ end }}
            is missing, or cannot be read or judged. lagprobe's log says why.

  # lagprobe has already waited, so these do not. The second half of each holds the alert while the
  # group is UNKNOWN or lagprobe is down. It ends with another verdict, when the group is deleted or
  # its cluster is no longer read, or when lagprobe has been no target for longer than a new pod takes.
  # An unverified group is never OK, so its stall ends when its commits move.
  - name: lagprobe-consumers
    rules:
      - alert: KafkaConsumerCritical
        expr: |
          group without (alertname, alertstate, severity) (
              lagprobe_group_check_state == 2
            or
              (ALERTS{alertname="KafkaConsumerCritical"} and on (job, instance) last_over_time(up{job="lagprobe"}[5m]))
                unless on (job, instance, cluster, group) lagprobe_group_check_state < 3
                unless on (job, instance, cluster, group) (
                  lagprobe_group_stalled == 0
                    and on (job, instance, cluster, group) lagprobe_group_coverage{coverage="unverified"}
                )
                unless (
                  ALERTS{alertname="KafkaConsumerCritical"}
                    and on (job, instance, cluster) lagprobe_brokers
                    unless on (job, instance, cluster, group) lagprobe_group_check_state
                )
                unless (
                  ALERTS{alertname="KafkaConsumerCritical"}
                    and on (job, instance) lagprobe_ready
                    unless on (job, instance, cluster) lagprobe_ready
                )
          )
        labels: { severity: critical }
        annotations:
          summary: >-
            Group {{ $labels.group }}{{ with $labels.cluster }} on {{ . }}{{ end }} is CRITICAL
            {{- range printf "lagprobe_group_findings{instance=%q, cluster=%q, group=%q, severity!='note'}"
            $labels.instance $labels.cluster $labels.group | query | sortByLabel "code" }}, {{ .Labels.code }}{{ end }}.
            lagprobe's log and its page say why.

      - alert: KafkaConsumerWarning
        expr: |
          group without (alertname, alertstate, severity) (
              lagprobe_group_check_state == 1
            or
              (ALERTS{alertname="KafkaConsumerWarning"} and on (job, instance) last_over_time(up{job="lagprobe"}[5m]))
                unless on (job, instance, cluster, group) lagprobe_group_check_state < 3
                unless (
                  ALERTS{alertname="KafkaConsumerWarning"}
                    and on (job, instance, cluster) lagprobe_brokers
                    unless on (job, instance, cluster, group) lagprobe_group_check_state
                )
                unless (
                  ALERTS{alertname="KafkaConsumerWarning"}
                    and on (job, instance) lagprobe_ready
                    unless on (job, instance, cluster) lagprobe_ready
                )
          )
        labels: { severity: warning }
        annotations:
          summary: >-
            Group {{ $labels.group }}{{ with $labels.cluster }} on {{ . }}{{ end }} is WARNING
            {{- range printf "lagprobe_group_findings{instance=%q, cluster=%q, group=%q, severity!='note'}"
            $labels.instance $labels.cluster $labels.group | query | sortByLabel "code" }}, {{ .Labels.code }}{{ end }}.
            lagprobe's log and its page say why.

  - name: lagprobe-upkeep
    rules:
      - alert: LagprobeStateNotSaved
        expr: lagprobe_state_saved == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: lagprobe cannot keep its state, so a restart would forget every stall. Its log says why.

      - alert: LagprobeRulesRefused
        expr: lagprobe_rules_current == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: lagprobe cannot read its rules file, and goes by the earlier rules. Its log says why.

      - alert: LagprobeWebhookDropping
        expr: increase(lagprobe_webhook_posts_total{outcome="dropped"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: lagprobe could not deliver a webhook post. Its log says why.
