"""A Flink job commits only at checkpoints. It must be healthy between them, and page once dead."""

import json
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection

from paging.stage import SetUpError

from .scene import BROKER, ENV, Port, Scene

GROUP = "visitors"
TOPIC = "visits"
PARTITIONS = 3
CHECKPOINT_SECONDS = 20
# The multiple that lagprobe learns for such a job, without the floor of five minutes.
STALL_SECONDS = 50
CHECKPOINTS = 6
SHORT_STALL = ["--stall-after", f"{STALL_SECONDS}s"]
SETTINGS = {
    "execution.checkpointing.interval": f"{CHECKPOINT_SECONDS}s",
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "rest.bind-port": Port.FLINK_REST,
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
    "blob.server.port": Port.FLINK_BLOBS,
}


@dataclass(frozen=True)
class Look:
    """`check` with the short and the learned stall time, and what `serve` says."""

    short: str
    learned: str
    health: str
    lag: int


def check(scene: Scene, state: str, *flags: str) -> str:
    run = scene.lagprobe("check", "-g", GROUP, "--state", state, *flags)
    return "OK" if run.returncode == 0 else f"exit {run.returncode}: {run.stdout}{run.stderr}"


def served() -> tuple[str, int] | None:
    """The group's health and lag, once `serve` has read them."""
    try:
        with closing(HTTPConnection("127.0.0.1", Port.SERVE.value, timeout=10)) as web:
            web.request("GET", "/api/report")
            reply = web.getresponse()
            groups = json.load(reply)["groups"] if reply.status == 200 else []
    except ConnectionRefusedError:
        return None
    return (groups[0]["health"], groups[0]["lag"]) if groups else None


def look(scene: Scene) -> Look:
    time.sleep(2)
    health, lag = served() or ("not served", 0)
    return Look(check(scene, "short", *SHORT_STALL), check(scene, "learned"), health, lag)


def start(scene: Scene) -> None:
    """Returns after the first checkpoint, before which there is no group."""
    scene.feed.ask("create", TOPIC, PARTITIONS)
    for partition in range(PARTITIONS):
        scene.feed.ask("trickle", TOPIC, partition)
    java = [*scene.java, f"-Djava.io.tmpdir={scene.stage.folder}"]
    settings = [f"{key}={value}" for key, value in SETTINGS.items()]
    scene.stage.start("flink", [*java, "FlinkJob", BROKER.address, TOPIC, GROUP, *settings])
    scene.stage.wait(
        "Flink's first commits",
        lambda: all(scene.feed.ask("commit", TOPIC, p, GROUP) for p in range(PARTITIONS)),
    )
    flags = ["--listen", f"127.0.0.1:{Port.SERVE}", "--interval", "2s", "--state", "served"]
    scene.stage.start("serve", scene.command("serve", *flags, *SHORT_STALL), ENV)
    scene.stage.wait("serve", lambda: served() is not None)


def play(scene: Scene) -> None:
    start(scene)
    commits: set[int] = set()
    # Each look, with the number of checkpoints since the first look.
    looks: list[tuple[int, Look]] = []

    def watch() -> bool:
        commits.update(scene.feed.ask("commit", TOPIC, 0, GROUP))
        looks.append((len(commits) - 1, look(scene)))
        return len(commits) > CHECKPOINTS

    scene.stage.wait("Flink's checkpoints", watch)
    lags = [each.lag for _, each in looks]
    if max(lags) < 100:
        raise SetUpError(f"no lag built up between Flink's checkpoints: {lags}")
    healths = Counter(each.health for _, each in looks)
    print(f"       {len(looks)} looks; lag {min(lags)} to {max(lags)}; health {dict(healths)}")
    scene.judge("check is always OK", {each.short for _, each in looks}, {"OK"})
    scene.judge("and with the learned stall time", {each.learned for _, each in looks}, {"OK"})
    scene.judge("health is never bad", set(healths) - {"ok", "catching_up", "unknown"}, set())
    settled = {each.health for seen, each in looks if seen >= 3}
    scene.judge("health is ok from the third checkpoint on", settled, {"ok"})

    scene.stage.kill("flink")
    deadline = time.monotonic() + STALL_SECONDS + 10
    last = look(scene)
    while time.monotonic() < deadline:
        last = look(scene)
    said = (last.short.split(":")[0], last.health)
    scene.judge("a killed job is CRITICAL and stopped", said, ("exit 2", "stopped"))
