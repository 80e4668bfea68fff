"""Runs each client's tasks against one throwaway broker.

A program takes TASK ADDRESS GROUP, does that one thing with the topic `orders`, and prints the
line in TASKS. Apart from waits and manual commits it leaves the library's defaults alone.
"""

import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from paging.stage import KAFKA_LAB, Stage
from throwaway import GROUP, LAGS, Broker, Listener

from .builds import Command

# Each task's name in the results, its name for a program, and what that prints if it works.
TASKS = {
    "fetch_lag": ("lag", f"lag {LAGS[0]}"),
    "consume": ("consume", "consumed"),
    "produce": ("produce", "produced"),
    "PLAIN": ("PLAIN", f"partitions {len(LAGS)}"),
    "SCRAM": ("SCRAM-SHA-256", f"partitions {len(LAGS)}"),
}
SEEDED_COMMITS = 40 + 150 + 300
AT_ONCE = 10
SECURITY = "org.apache.kafka.common.security"
SETTINGS = {
    "super.users": "User:ANONYMOUS;User:app",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
    "listener.name.sasl.plain.sasl.jaas.config": (
        f'{SECURITY}.plain.PlainLoginModule required user_app="app-secret";'
    ),
    "listener.name.sasl.scram-sha-256.sasl.jaas.config": (
        f"{SECURITY}.scram.ScramLoginModule required;"
    ),
}

Results = dict[str, bool]


def succeeds(command: Command, line: str, log: Path, seconds: float) -> bool:
    """Most clients try for ever, so running out of time is the usual way to fail."""
    with log.open("w") as output, suppress(subprocess.TimeoutExpired):
        subprocess.run(command, stdout=output, stderr=output, timeout=seconds)
    return line in log.read_text(errors="replace").splitlines()


def groups_that_committed(stage: Stage, broker: Broker) -> set[str]:
    """Asks Kafka's own tool, as some libraries keep quiet about a commit that failed."""
    tool = ["tool", "consumer.group.ConsumerGroupCommand", "--describe", "--all-groups"]
    stage.run("commits", [KAFKA_LAB, *tool, "--bootstrap-server", broker.address])
    sums: dict[str, int] = {}
    for row in map(str.split, stage.log("commits").splitlines()):
        if row[1:2] == ["orders"]:
            sums[row[0]] = sums.get(row[0], 0) + int(row[3])
    return {group for group, total in sums.items() if total > SEEDED_COMMITS}


def play(
    stage: Stage,
    release: str,
    port: int,
    clients: Mapping[str, Command],
    seconds: float,
    logs: Path,
) -> dict[str, Results]:
    """Each consumer has a group of its own, with a valid commit on every partition."""
    sasl = Listener("SASL", "SASL_PLAINTEXT", port + 1)
    broker = Broker(port, port + 2, [sasl], SETTINGS, release)
    broker.start(stage)
    user = ["--entity-type", "users", "--entity-name", "app", "--bootstrap-server", broker.address]
    add = ["--alter", "--add-config", "SCRAM-SHA-256=[password=app-secret]"]
    stage.run("user", [KAFKA_LAB, "tool", "ConfigCommand", *add, *user])
    broker.seed(stage, dict.fromkeys(clients, "app"))

    def attempt(client: str, task: str) -> bool:
        name, line = TASKS[task]
        address = sasl.address if task.isupper() else broker.address
        command = [*clients[client], name, address, client if task == "consume" else GROUP]
        return succeeds(command, line, logs / f"{client}-{release}-{task}.log", seconds)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        try:
            runs = {it: {task: pool.submit(attempt, it, task) for task in TASKS} for it in clients}
            results = {it: {task: run.result() for task, run in runs[it].items()} for it in clients}
        finally:
            pool.shutdown(cancel_futures=True)
    committed = groups_that_committed(stage, broker)
    for client, result in results.items():
        result["consume"] &= client in committed
    return results
