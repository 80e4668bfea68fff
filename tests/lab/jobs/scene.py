"""What every scene has: a broker, Kafka's own client, the binary, and a count of wrong answers."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from paging.stage import Stage
from throwaway import Broker


class Port(IntEnum):
    BROKER = 19800
    CONTROLLER = 19809
    SPARK_DRIVER = 19820
    SPARK_BLOCKS = 19821
    FLINK_REST = 19830
    FLINK_BLOBS = 19831
    SERVE = 19840


BROKER = Broker(Port.BROKER, Port.CONTROLLER)
ENV = {name: value for name, value in os.environ.items() if not name.startswith("LAGPROBE_")}


class Feed:
    """Feed.java has the verbs."""

    def __init__(self, stage: Stage, java: Sequence[str]) -> None:
        self.stage = stage
        self.process = stage.start("feed", [*java, "Feed", BROKER.address], talks=True)

    def ask(self, *words: str | int) -> list[int]:
        assert self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            self.process.wait()
            raise self.stage.failure("feed")
        return [int(word) for word in answer.split()]


@dataclass
class Scene:
    stage: Stage
    java: Sequence[str]
    feed: Feed
    binary: Path
    keep: Path | None
    wrong: int = 0

    def command(self, verb: str, *flags: str) -> list[str]:
        return [str(self.binary), verb, "-b", BROKER.address, *flags]

    def lagprobe(self, verb: str, *flags: str) -> subprocess.CompletedProcess[str]:
        command = self.command(verb, *flags)
        return subprocess.run(
            command, cwd=self.stage.folder, env=ENV, capture_output=True, text=True
        )

    def judge(self, what: str, said: object, truth: object) -> None:
        if said == truth:
            print(f"ok     {what}", flush=True)
        else:
            self.wrong += 1
            print(f"WRONG  {what}\n  lagprobe: {said}\n  truth:    {truth}", flush=True)
