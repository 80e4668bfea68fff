"""TASK ADDRESS GROUP: one task of trial.py, with kafka-python."""

import importlib
import os
import sys

kafka = importlib.import_module("kafka")
task, address, group = sys.argv[1:]
settings = {"bootstrap_servers": address, "reconnect_backoff_ms": 1000}

if task == "lag":
    consumer = kafka.KafkaConsumer(group_id=group, enable_auto_commit=False, **settings)
    first = kafka.TopicPartition("orders", 0)
    print("lag", consumer.end_offsets([first])[first] - consumer.committed(first))
elif task == "consume":
    consumer = kafka.KafkaConsumer("orders", group_id=group, enable_auto_commit=False, **settings)
    next(consumer)
    consumer.commit()
    print("consumed")
elif task == "produce":
    producer = kafka.KafkaProducer(**settings)
    producer.send("orders", b"v", partition=2).get()
    print("produced")
else:
    settings.update(security_protocol="SASL_PLAINTEXT", sasl_mechanism=task)
    settings.update(sasl_plain_username="app", sasl_plain_password="app-secret")
    producer = kafka.KafkaProducer(**settings)
    print("partitions", len(producer.partitions_for("orders")))
sys.stdout.flush()
os._exit(0)
