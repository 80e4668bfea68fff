# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: lagprobe restarts, dies, and is then no target at all
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1 0 0 1x6 0x9 stale
    alert_rule_test:
      - { eval_time: 2m, alertname: LagprobeDown }
      - eval_time: 16m
        alertname: LagprobeDown
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, severity: critical }
            exp_annotations:
              summary: Prometheus cannot scrape lagprobe, so no consumer is being watched.
      - eval_time: 26m
        alertname: LagprobeDown
        exp_alerts:
          - exp_labels: { job: lagprobe, severity: critical }
            exp_annotations:
              summary: Prometheus cannot scrape lagprobe, so no consumer is being watched.

  - name: Kafka is out of reach, which is one alert and not one for each group
    interval: 1m
    input_series:
      - series: lagprobe_ready{job="lagprobe", instance="a"}
        values: 1 0x30
      - series: lagprobe_brokers{job="lagprobe", instance="a"}
        values: 3 stale
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", group="billing"}
        values: 0 3x30
    alert_rule_test:
      - { eval_time: 4m, alertname: LagprobeDataStale }
      - eval_time: 7m
        alertname: LagprobeDataStale
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, severity: critical }
            exp_annotations:
              summary: lagprobe has no fresh lag. Its log and its page say why.
      - { eval_time: 30m, alertname: KafkaGroupUnknown }

  - name: a rolling restart passes, and a lasting gap does not
    interval: 1m
    input_series:
      - series: lagprobe_coverage{job="lagprobe", instance="a", coverage="complete"}
        values: 0x12 1x6 0x20
    alert_rule_test:
      - { eval_time: 12m, alertname: LagprobeCoverageIncomplete }
      - eval_time: 36m
        alertname: LagprobeCoverageIncomplete
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, coverage: complete, severity: warning }
            exp_annotations:
              summary: Some lag cannot be read, or may be hidden. lagprobe's log and its page say why.

  - name: a watched group cannot be judged, beside an abandoned one
    interval: 1m
    input_series:
      - series: lagprobe_brokers{job="lagprobe", instance="a"}
        values: 3x20
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", group="billing"}
        values: 0 3x20
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", group="old"}
        values: 3x20
      - series: lagprobe_group_watched{job="lagprobe", instance="a", group="old"}
        values: 0x20
    alert_rule_test:
      - { eval_time: 5m, alertname: KafkaGroupUnknown }
      - eval_time: 6m
        alertname: KafkaGroupUnknown
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: warning }
            exp_annotations:
              summary: Group billing is missing, or cannot be read or judged. lagprobe's log says why.

  - name: a stall outlasts a restart of lagprobe and an outage of Kafka, and ends when the group moves
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1x4 0x4 1x15
      - series: lagprobe_brokers{job="lagprobe", instance="a"}
        values: 3x4 stale _x9 3x10
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", group="billing"}
        values: 0 2x3 stale _x4 3x9 0x5
      - series: lagprobe_group_findings{job="lagprobe", instance="a", group="billing", code="stalled", severity="error"}
        values: _ 1x3 stale
    alert_rule_test:
      - { eval_time: 0m, alertname: KafkaConsumerCritical }
      - eval_time: 1m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: critical }
            exp_annotations:
              summary: Group billing is CRITICAL, stalled. lagprobe's log and its page say why.
      - eval_time: 8m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: critical }
            exp_annotations:
              summary: Group billing is CRITICAL. lagprobe's log and its page say why.
      - eval_time: 19m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: critical }
            exp_annotations:
              summary: Group billing is CRITICAL. lagprobe's log and its page say why.
      - { eval_time: 20m, alertname: KafkaConsumerCritical }

  - name: a warning becomes critical, and the group is then deleted
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1x20
      - series: lagprobe_brokers{job="lagprobe", instance="a"}
        values: 3x20
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", group="billing"}
        values: 1x2 3x2 2x3 stale
    alert_rule_test:
      - eval_time: 5m
        alertname: KafkaConsumerWarning
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: warning }
            exp_annotations:
              summary: Group billing is WARNING. lagprobe's log and its page say why.
      - { eval_time: 5m, alertname: KafkaConsumerCritical }
      - { eval_time: 6m, alertname: KafkaConsumerWarning }
      - eval_time: 9m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, group: billing, severity: critical }
            exp_annotations:
              summary: Group billing is CRITICAL. lagprobe's log and its page say why.
      - { eval_time: 10m, alertname: KafkaConsumerCritical }

  - name: an unverified group stalls and goes on, and the alert has its target's labels
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a", team="pay"}
        values: 1x9
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", team="pay", group="billing"}
        values: 2 3x9
      - series: lagprobe_group_coverage{job="lagprobe", instance="a", team="pay", group="billing", coverage="unverified"}
        values: 1x9
      - series: lagprobe_group_stalled{job="lagprobe", instance="a", team="pay", group="billing"}
        values: _x4 0x5
    alert_rule_test:
      - eval_time: 3m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, team: pay, group: billing, severity: critical }
            exp_annotations:
              summary: Group billing is CRITICAL. lagprobe's log and its page say why.
      - { eval_time: 4m, alertname: KafkaConsumerCritical }

  - name: the disk fills, and the rules file is spoilt
    interval: 1m
    input_series:
      - series: lagprobe_state_saved{job="lagprobe", instance="a"}
        values: 1 0x20
      - series: lagprobe_rules_current{job="lagprobe", instance="a"}
        values: 1 0x20
    alert_rule_test:
      - { eval_time: 15m, alertname: LagprobeStateNotSaved }
      - eval_time: 16m
        alertname: LagprobeStateNotSaved
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, severity: warning }
            exp_annotations:
              summary: lagprobe cannot keep its state, so a restart would forget every stall. Its log says why.
      - { eval_time: 5m, alertname: LagprobeRulesRefused }
      - eval_time: 6m
        alertname: LagprobeRulesRefused
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, severity: warning }
            exp_annotations:
              summary: lagprobe cannot read its rules file, and goes by the earlier rules. Its log says why.

  - name: a post is tried again, and later one is dropped
    interval: 1m
    input_series:
      - series: lagprobe_webhook_posts_total{job="lagprobe", instance="a", outcome="failed"}
        values: 0+1x20
      - series: lagprobe_webhook_posts_total{job="lagprobe", instance="a", outcome="dropped"}
        values: 0x9 1x9
    alert_rule_test:
      - { eval_time: 9m, alertname: LagprobeWebhookDropping }
      - eval_time: 11m
        alertname: LagprobeWebhookDropping
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, outcome: dropped, severity: warning }
            exp_annotations:
              summary: lagprobe could not deliver a webhook post. Its log says why.

  - name: two clusters have a group of one name, and each alert has its own team and findings
    interval: 1m
    input_series:
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="billing", team="pay"}
        values: 2x1
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="test", group="billing", team="qa"}
        values: 2x1
      - series: lagprobe_group_findings{job="lagprobe", instance="a", cluster="prod", group="billing", team="pay", code="stalled", severity="error"}
        values: 1x1
      - series: lagprobe_group_findings{job="lagprobe", instance="a", cluster="test", group="billing", team="qa", code="no-members", severity="error"}
        values: 1x1
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, group: billing, team: pay, severity: critical }
            exp_annotations:
              summary: Group billing on prod is CRITICAL, stalled. lagprobe's log and its page say why.
          - exp_labels: { job: lagprobe, instance: a, cluster: test, group: billing, team: qa, severity: critical }
            exp_annotations:
              summary: Group billing on test is CRITICAL, no-members. lagprobe's log and its page say why.

  - name: alerts outlast their cluster's outage beside a healthy one, and end when it is no longer read
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1x20
      - series: lagprobe_ready{job="lagprobe", instance="a", cluster="prod"}
        values: 1 0x17 stale
      - series: lagprobe_ready{job="lagprobe", instance="a", cluster="test"}
        values: 1x20
      - series: lagprobe_coverage{job="lagprobe", instance="a", cluster="prod", coverage="complete"}
        values: 1 0x17 stale
      - series: lagprobe_brokers{job="lagprobe", instance="a", cluster="prod"}
        values: 3 stale
      - series: lagprobe_brokers{job="lagprobe", instance="a", cluster="test"}
        values: 3x20
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="billing", team="pay"}
        values: 2 3x9 stale
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="orders"}
        values: 1 3x9 stale
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="test", group="billing"}
        values: 0x20
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="test", group="orders"}
        values: 0x20
      - series: lagprobe_group_stalled{job="lagprobe", instance="a", cluster="test", group="billing"}
        values: 0x20
      - series: lagprobe_group_coverage{job="lagprobe", instance="a", cluster="test", group="billing", coverage="unverified"}
        values: 1x20
    alert_rule_test:
      - { eval_time: 9m, alertname: KafkaGroupUnknown }
      - eval_time: 18m
        alertname: LagprobeDataStale
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, severity: critical }
            exp_annotations:
              summary: lagprobe has no fresh lag of prod. Its log and its page say why.
      - eval_time: 18m
        alertname: LagprobeCoverageIncomplete
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, coverage: complete, severity: warning }
            exp_annotations:
              summary: Some lag of prod cannot be read, or may be hidden. lagprobe's log and its page say why.
      - eval_time: 18m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, group: billing, team: pay, severity: critical }
            exp_annotations:
              summary: Group billing on prod is CRITICAL. lagprobe's log and its page say why.
      - eval_time: 18m
        alertname: KafkaConsumerWarning
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, group: orders, severity: warning }
            exp_annotations:
              summary: Group orders on prod is WARNING. lagprobe's log and its page say why.
      - { eval_time: 19m, alertname: KafkaConsumerCritical }
      - { eval_time: 19m, alertname: KafkaConsumerWarning }

  - name: a team's group is deleted, and another cannot be judged, whatever their namesakes do
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1x9
      - series: lagprobe_brokers{job="lagprobe", instance="a", cluster="prod"}
        values: 3x9
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="billing", team="pay"}
        values: 2 stale
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="test", group="billing"}
        values: 3x9
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="orders", team="pay"}
        values: 3x9
      - series: lagprobe_group_watched{job="lagprobe", instance="a", cluster="test", group="orders"}
        values: 0x9
    alert_rule_test:
      - { eval_time: 1m, alertname: KafkaConsumerCritical }
      - eval_time: 6m
        alertname: KafkaGroupUnknown
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, group: orders, team: pay, severity: warning }
            exp_annotations:
              summary: Group orders on prod is missing, or cannot be read or judged. lagprobe's log says why.

  - name: an alert outlasts the gap between two pods, but not the removal of lagprobe
    interval: 1m
    input_series:
      - series: up{job="lagprobe", instance="a"}
        values: 1x1 stale
      - series: lagprobe_group_check_state{job="lagprobe", instance="a", cluster="prod", group="billing", team="pay"}
        values: 2x1 stale
    alert_rule_test:
      - eval_time: 5m
        alertname: KafkaConsumerCritical
        exp_alerts:
          - exp_labels: { job: lagprobe, instance: a, cluster: prod, group: billing, team: pay, severity: critical }
            exp_annotations:
              summary: Group billing on prod is CRITICAL. lagprobe's log and its page say why.
      - { eval_time: 7m, alertname: KafkaConsumerCritical }
