"""TASK ADDRESS GROUP: one task of trial.py, with librdkafka by way of confluent-kafka."""

import importlib
import os
import sys

kafka = importlib.import_module("confluent_kafka")
task, address, group = sys.argv[1:]
settings = {"bootstrap.servers": address}

if task == "lag":
    consumer = kafka.Consumer({**settings, "group.id": group})
    first = kafka.TopicPartition("orders", 0)
    consumer.list_topics("orders")
    print("lag", consumer.get_watermark_offsets(first)[1] - consumer.committed([first])[0].offset)
elif task == "consume":
    consumer = kafka.Consumer({**settings, "group.id": group, "enable.auto.commit": "false"})
    consumer.subscribe(["orders"])
    record = consumer.poll()
    while record.error():
        record = consumer.poll()
    consumer.commit(record, asynchronous=False)
    print("consumed")
elif task == "produce":
    producer = kafka.Producer(settings)
    producer.produce("orders", "v", partition=2, on_delivery=lambda e, _: print(e or "produced"))
    producer.flush()
else:
    settings.update({"security.protocol": "SASL_PLAINTEXT", "sasl.mechanisms": task})
    settings.update({"sasl.username": "app", "sasl.password": "app-secret"})
    topics = kafka.Producer(settings).list_topics("orders").topics
    print("partitions", len(topics["orders"].partitions))
sys.stdout.flush()
os._exit(0)
