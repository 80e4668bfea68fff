"""A Spark job's lag must equal the truth: what Kafka holds, less what the job's sink has written.

Nothing here reads a checkpoint.
"""

import json
import re
import shutil
from collections.abc import Mapping

from .engine import Engine
from .scene import BROKER, Port, Scene

Partition = tuple[str, int]

RECORDS = {"clicks": [400, 300, 200], "views": [50, 0], "stuck": [30, 20]}
QUERIES = {"clicks": "clicks", "first": "stuck", "union": "clicks,rate,views"}
NAMED_QUERY = {"named": "web:clicks,clock:rate,app:views"}
OUT_OF_RANGE = "commit-before-log-start"
SETTINGS = {
    "master": "local[2]",
    "app.name": "lab",
    "ui.enabled": "false",
    "driver.host": "127.0.0.1",
    "driver.bindAddress": "127.0.0.1",
    "driver.port": Port.SPARK_DRIVER,
    "blockManager.port": Port.SPARK_BLOCKS,
    "port.maxRetries": 0,
    "sql.streaming.minBatchesToRetain": 3,
}
OPENED = ["java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch"]


class Job:
    """SparkJob.java, and what it has said."""

    def __init__(self, scene: Scene, queries: Mapping[str, str]) -> None:
        self.scene = scene
        self.queries = queries
        self.starts = {each: log[0] for q in queries for each, log in self.logs(q).items()}
        options = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
        options += [f"-Dspark.{key}={value}" for key, value in SETTINGS.items()]
        options.append(f"-Djava.io.tmpdir={scene.stage.folder}")
        plan = [f"{query}={sources}" for query, sources in queries.items()]
        scene.stage.start("spark", [*scene.java, *options, "SparkJob", BROKER.address, *plan])

    def said(self, query: str, verb: str) -> list[list[str]]:
        lines = re.findall(rf"^{query} {verb} (.*)\n", self.scene.stage.log("spark"), re.MULTILINE)
        return [line.split() for line in lines]

    def logs(self, query: str) -> dict[Partition, list[int]]:
        """The start and end of each partition that the query reads."""
        topics = [source.split(":")[-1] for source in self.queries[query].split(",")]
        partitions = [(t, p) for t in topics for p in range(len(RECORDS.get(t, [])))]
        return {each: self.scene.feed.ask("log", *each) for each in partitions}

    def positions(self, query: str) -> dict[Partition, int]:
        """The next offset that the sink needs, counting only the batches that have finished."""
        finished = {batch for (batch,) in self.said(query, "finished")}
        positions = {each: self.starts[each] for each in self.logs(query)}
        for batch, topic, partition, offset, _value in self.said(query, "wrote"):
            each = (topic, int(partition))
            if batch in finished and each in positions:
                positions[each] = max(positions[each], int(offset) + 1)
        return positions

    def has_caught_up(self, query: str) -> bool:
        return self.positions(query) == {each: end for each, (_, end) in self.logs(query).items()}

    def is_held(self, query: str) -> bool:
        """Also waits for word of the batches before, which Spark sends from another thread."""
        finished = {words[0] for words in self.said(query, "finished")}
        held = self.said(query, "holds")
        return bool(held) and finished >= {words[0] for words in self.said(query, "wrote")}


def true_row(position: int, start: int, end: int) -> dict[str, object]:
    return {
        "status": "before_log_start" if position < start else "ok",
        "committed": position,
        "log_start": start,
        "log_end": end,
        "lag": end - max(position, start),
        "lost": start - position if position < start else None,
    }


def compare(job: Job, query: str, moment: str) -> None:
    positions, logs = job.positions(query), job.logs(query)
    rows = {each: true_row(positions[each], *log) for each, log in logs.items()}
    lag = sum(end - max(positions[each], start) for each, (start, end) in logs.items())
    lost = sum(max(start - positions[each], 0) for each, (start, _) in logs.items())
    what = f"{query}, {moment}: lag {lag}, lost {lost}"

    checkpoint = job.scene.stage.folder / query
    run = job.scene.lagprobe("lag", "--offsets", f"{query}={checkpoint}", "--format", "json")
    if run.returncode != 0:
        job.scene.judge(what, f"exit {run.returncode}: {run.stderr}{run.stdout}", "exit 0")
        return
    report = json.loads(run.stdout)
    keys = true_row(0, 0, 0).keys()
    groups = [
        (
            *(group[key] for key in ("name", "type", "lag", "lag_exact")),
            {
                (p["topic"], p["partition"]): {k: p.get(k) for k in keys}
                for p in group["partitions"]
            },
        )
        for group in report["groups"]
    ]
    errors = {finding["code"] for finding in report["findings"] if finding["severity"] == "error"}
    truth = [(query, "external", lag, True, rows)], {OUT_OF_RANGE} if lost else set()
    job.scene.judge(what, (groups, errors), truth)


def keep(job: Job, query: str, name: str) -> None:
    """Copies the checkpoint to NAME, and writes the true positions to NAME.json."""
    if job.scene.keep:
        shutil.rmtree(job.scene.keep / name, ignore_errors=True)
        shutil.copytree(job.scene.stage.folder / query, job.scene.keep / name)
        truth: dict[str, dict[int, int]] = {}
        for (topic, partition), position in job.positions(query).items():
            truth.setdefault(topic, {})[partition] = position
        (job.scene.keep / f"{name}.json").write_text(json.dumps(truth) + "\n")


def play(scene: Scene, engine: Engine) -> None:
    def write(topic: str, counts: list[int], value: str = "record") -> None:
        for partition, count in enumerate(counts):
            scene.feed.ask("write", topic, partition, count, value)

    for topic, counts in RECORDS.items():
        scene.feed.ask("create", topic, len(counts))
        write(topic, counts, "hold" if topic == "stuck" else "record")
    # So that a job's first position is not 0.
    scene.feed.ask("delete", "clicks", 0, 100)
    scene.feed.ask("delete", "stuck", 0, 7)

    queries = QUERIES if engine.release.startswith("3.") else QUERIES | NAMED_QUERY
    job = Job(scene, queries)
    moving = [query for query in queries if query != "first"]
    scene.stage.wait("Spark to catch up", lambda: all(map(job.has_caught_up, moving)))
    for query in moving:
        compare(job, query, "running and caught up")
    keep(job, "clicks", "running")

    write("views", [25, 0])
    write("clicks", [120, 80, 40])
    write("clicks", [1], "hold")
    write("clicks", [3000, 2000, 1000])
    scene.stage.wait("Spark to come to the hold", lambda: all(map(job.is_held, queries)))
    for query in queries:
        compare(job, query, "running and behind")

    scene.stage.kill("spark")
    write("clicks", [500, 0, 5])
    write("views", [10, 3])
    names = {"clicks": "killed", "first": "killed-before-commit", "union": "three-sources"}
    for query in queries:
        compare(job, query, "killed in mid-batch")
        keep(job, query, names.get(query, "named-sources"))

    # One log start passes the job, and one only reaches it.
    positions = job.positions("clicks")
    scene.feed.ask("delete", "clicks", 0, positions["clicks", 0] + 700)
    scene.feed.ask("delete", "clicks", 1, positions["clicks", 1])
    compare(job, "clicks", "overtaken by the log start")
