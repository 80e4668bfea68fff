"""TASK ADDRESS GROUP: one task of trial.py, with aiokafka."""

import asyncio
import importlib
import os
import sys

kafka = importlib.import_module("aiokafka")


async def attempt(task: str, address: str, group: str) -> str:
    settings = {"bootstrap_servers": address, "loop": asyncio.get_event_loop()}
    if task in ("lag", "consume"):
        topics = ["orders"] if task == "consume" else []
        settings.update(group_id=group, enable_auto_commit=False)
        consumer = kafka.AIOKafkaConsumer(*topics, **settings)
        await consumer.start()
        if task == "consume":
            await consumer.getone()
            await consumer.commit()
            return "consumed"
        first = kafka.TopicPartition("orders", 0)
        consumer.assign([first])
        ends = await consumer.end_offsets([first])
        commit = await consumer.committed(first)
        return f"lag {ends[first] - commit}"
    if task != "produce":
        settings.update(security_protocol="SASL_PLAINTEXT", sasl_mechanism=task)
        settings.update(sasl_plain_username="app", sasl_plain_password="app-secret")
    producer = kafka.AIOKafkaProducer(**settings)
    await producer.start()
    if task != "produce":
        partitions = await producer.partitions_for("orders")
        return f"partitions {len(partitions)}"
    await producer.send_and_wait("orders", b"v", partition=2)
    return "produced"


print(asyncio.new_event_loop().run_until_complete(attempt(*sys.argv[1:])), flush=True)
os._exit(0)
