apiVersion: v2
name: lagprobe
description: Kafka consumer lag for Prometheus, a browser and a webhook
version: 0.1.0
appVersion: 0.1.0
