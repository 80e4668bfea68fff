"""The processes of a run: a broker, the scenes, Prometheus and Alertmanager."""

import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from .rows import Form

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
KAFKA_LAB = HERE.parent / "kafka-lab"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
QUIET = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
PATIENCE_SECONDS = 300
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Port(IntEnum):
    OPEN = 19900
    SASL = 19901
    CONTROLLER = 19909
    ZOOKEEPER = 19910
    SERVE = 19920
    RECEIVER = 19921
    PROMETHEUS = 19922
    ALERTMANAGER = 19923

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.value}"


class SetUpError(Exception):
    """The run could not be played, which says nothing about paging."""


def compile_scenes() -> Path:
    """Fetches the jars and compiles the scenes, once for each state of their sources."""
    sources = sorted(HERE.glob("*.java"))
    lab = Path(subprocess.check_output([KAFKA_LAB, "dir"], text=True).strip())
    jars = lab / "paging" / digest([HERE / "pom.xml"])
    classes = jars / digest(sources)
    if not (jars / "complete").exists():
        jars.mkdir(parents=True, exist_ok=True)
        shutil.copy(HERE / "pom.xml", jars)
        options = " ".join([*QUICK_START, os.environ.get("MAVEN_OPTS", "")])
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=."]
        fetch.append("-DexcludeArtifactIds=log4j-slf4j2-impl")
        subprocess.run(fetch, cwd=jars, env={**os.environ, "MAVEN_OPTS": options}, check=True)
        (jars / "complete").touch()
    if not (classes / "complete").exists():
        javac = ["javac", *(f"-J{option}" for option in QUICK_START), "-proc:none", "-Werror"]
        javac += ["-Xlint:all,-path,-classfile", "-cp", f"{jars}/*", "-d", str(classes)]
        subprocess.run([*javac, *sources], check=True)
        (classes / "complete").touch()
    return classes


def digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def require_free_ports(ports: Iterable[int]) -> None:
    for port in ports:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise SetUpError(f"cannot listen on port {port}. Is another run going on?") from error


def clean_up_on_signals() -> None:
    """Makes a signal leave by way of the clean-up, which a second one must not cut short."""

    def stop(number: int, _frame: object) -> None:
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    for each in STOP_SIGNALS:
        signal.signal(each, stop)


class Stage:
    """Each process works in `folder` and writes to NAME.log there. `close` ends them all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[str, subprocess.Popen[str]] = {}

    def start(
        self,
        name: str,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        talks: bool = False,
    ) -> subprocess.Popen[str]:
        with (self.folder / f"{name}.log").open("a") as log:
            self.running[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env=env,
                text=True,
                stdin=subprocess.PIPE if talks else subprocess.DEVNULL,
                stdout=subprocess.PIPE if talks else log,
                stderr=log,
            )
        return self.running[name]

    def kill(self, name: str) -> None:
        self.running[name].kill()
        self.running.pop(name).wait()

    def close(self) -> None:
        for name in reversed(list(self.running)):
            self.kill(name)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def failure(self, name: str) -> SetUpError:
        tail = "\n".join(self.log(name).splitlines()[-30:])
        return SetUpError(f"{name} exited with {self.running[name].returncode}:\n{tail}")

    def run(self, name: str, command: Sequence[str | Path]) -> None:
        if self.start(name, command).wait() != 0:
            raise self.failure(name)
        del self.running[name]

    def wait(
        self, what: str, condition: Callable[[], bool], patience: float = PATIENCE_SECONDS
    ) -> None:
        """Fails as soon as any process has exited."""
        deadline = time.monotonic() + patience
        while not condition():
            for name, process in self.running.items():
                if process.poll() is not None:
                    raise self.failure(name)
            if time.monotonic() > deadline:
                raise SetUpError(f"gave up waiting for {what}")
            time.sleep(0.2)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)


LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
BROKER = f"""\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{Port.CONTROLLER.address}
controller.listener.names=CONTROLLER
inter.broker.listener.name=OPEN
listeners=OPEN://{Port.OPEN.address},SASL://{Port.SASL.address},CONTROLLER://{Port.CONTROLLER.address}
listener.security.protocol.map=OPEN:PLAINTEXT,SASL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
listener.name.sasl.sasl.enabled.mechanisms=PLAIN
listener.name.sasl.plain.sasl.jaas.config={LOGIN} user_probe="probe-secret";
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
log.dirs=data
log.index.size.max.bytes=65536
log.retention.check.interval.ms=3000
auto.create.topics.enable=false
num.network.threads=1
num.io.threads=2
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=3
offsets.topic.replication.factor=1
transaction.max.timeout.ms=3600000
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
"""
CLIENT = f"""\
bootstrap.servers={Port.SASL.address}
security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config={LOGIN} username="probe" password="probe-secret";
"""


def start_broker(stage: Stage) -> None:
    """Also writes client.properties, for a user who may only describe groups and topics."""
    stage.write("broker.properties", BROKER)
    stage.write("client.properties", CLIENT)
    java = [str(KAFKA_LAB), "java-of", "4.4.0", "-Xmx512m"]
    storage = ["format", "-t", "bGFnLXByb2JlLXBhZ2luZw", "-c", "broker.properties"]
    stage.run("format", [*java, "kafka.tools.StorageTool", *storage])
    stage.start("broker", [*java, "kafka.Kafka", "broker.properties"])
    stage.wait("the broker", lambda: "Kafka Server started" in stage.log("broker"))
    grant = ["--bootstrap-server", Port.OPEN.address, "--add", "--allow-principal", "User:probe"]
    grant += ["--operation", "Describe", "--group", "*", "--topic", "*"]
    stage.run("grant", [*java, "org.apache.kafka.tools.AclCommand", *grant])


def start_scenes(
    stage: Stage, classes: Path, form: Form, groups: Sequence[str]
) -> subprocess.Popen[str]:
    (stage.folder / "storm").mkdir()
    java = ["java", *QUICK_START, "-Xmx768m", QUIET, "-cp", f"{classes}:{classes.parent}/*"]
    java += [f"-Djava.io.tmpdir={stage.folder}/storm", "-Dzookeeper.forceSync=no"]
    plan = [Port.OPEN.address, Port.ZOOKEEPER.value, form.scale, form.fault_at, form.restart_at]
    return stage.start("scenes", [*java, "Play", *map(str, plan), *groups], talks=True)


def start_alerting(stage: Stage) -> None:
    urls = {"score": f"http://{Port.RECEIVER.address}/alertmanager"}
    alertmanager = Port.ALERTMANAGER.address
    start_alertmanager(stage, alertmanager, {"receiver": "score"}, urls)
    start_prometheus(stage, Port.PROMETHEUS.address, Port.SERVE.address, alertmanager, every="5s")


def start_alertmanager(
    stage: Stage, address: str, route: Mapping[str, object], urls: Mapping[str, str]
) -> None:
    """It passes on each alert at once. `urls` has the webhook of each receiver in the route."""
    route = {**route, "group_by": ["..."], "group_wait": "1s", "group_interval": "1s"}
    receivers = [
        {"name": name, "webhook_configs": [{"url": url, "send_resolved": True}]}
        for name, url in urls.items()
    ]
    stage.write("alertmanager.yml", json.dumps({"route": route, "receivers": receivers}))
    flags = ["--config.file=alertmanager.yml", "--storage.path=alertmanager"]
    flags += [f"--web.listen-address={address}", "--cluster.listen-address="]
    stage.start("alertmanager", ["prometheus-alertmanager", *flags])
    stage.wait("Alertmanager", lambda: "Listening on" in stage.log("alertmanager"))


def start_prometheus(stage: Stage, address: str, serve: str, alertmanager: str, every: str) -> None:
    """The rules are the shipped ones, unchanged."""

    def target(address: str) -> dict[str, object]:
        return {"static_configs": [{"targets": [address]}]}

    prometheus = {
        "global": {"scrape_interval": every, "evaluation_interval": every},
        "rule_files": [str(ROOT / "deploy/alerts.yml")],
        "scrape_configs": [{"job_name": "lagprobe", **target(serve)}],
        "alerting": {"alertmanagers": [target(alertmanager)]},
    }
    stage.write("prometheus.yml", json.dumps(prometheus))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=prometheus"]
    stage.start("prometheus", ["prometheus", *flags, f"--web.listen-address={address}"])
    stage.wait("Prometheus", lambda: "Server is ready" in stage.log("prometheus"))
