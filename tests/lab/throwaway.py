"""A Kafka broker of a script's own, on loopback, with a group whose lag is known.

with temporary_stage("my-test") as stage:
    broker = Broker(port=19700, controller_port=19709)
    broker.start(stage)
    broker.seed(stage)
"""

import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from paging.stage import KAFKA_LAB, SetUpError, Stage, clean_up_on_signals

GROUP = "billing"
TOPIC = "orders"
LAGS = [60, 50, 0]


@contextmanager
def temporary_stage(name: str) -> Iterator[Stage]:
    """Its processes and its folder end with the block, which a signal also leaves."""
    clean_up_on_signals()
    with (
        tempfile.TemporaryDirectory(prefix=f"{name}-") as folder,
        closing(Stage(Path(folder))) as stage,
    ):
        yield stage


def require_free(*ports: int) -> None:
    for port in ports:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise SetUpError(f"cannot listen on port {port}. Is another run going on?") from error


def properties(settings: Mapping[str, str]) -> str:
    """The values are written as they are, with no escapes added."""
    return "".join(f"{key}={value}\n" for key, value in settings.items())


@dataclass(frozen=True)
class Listener:
    """Listens on 127.0.0.1, and advertises `address`."""

    name: str
    protocol: str
    port: int
    host: str = "127.0.0.1"
    advertised_port: int | None = None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.advertised_port or self.port}"


@dataclass(frozen=True)
class Broker:
    """A cluster of one in KRaft mode, of Kafka 4.4.0 or 3.9.2.

    `port` is PLAINTEXT, for a super user. Other users may do only what `seed` allows them.
    `settings` override the defaults, and their paths are relative to the stage's folder.
    """

    port: int
    controller_port: int
    listeners: Sequence[Listener] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    version: str = "4.4.0"
    java_options: Sequence[str] = ()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def name(self) -> str:
        """Its name on the stage, as in `stage.log(broker.name)`."""
        return f"broker-{self.port}"

    def start(self, stage: Stage) -> None:
        """Returns once it serves. After `stage.kill(broker.name)`, it comes back with its data."""
        require_free(self.port, self.controller_port, *(each.port for each in self.listeners))
        file = f"{self.name}.properties"
        stage.write(file, properties({**self._defaults(), **self.settings}))
        java = [str(KAFKA_LAB), "java-of", self.version, "-Xmx512m", *self.java_options]
        storage = ["format", "--ignore-formatted", "-t", f"throwaway-lab-{self.port:07}A"]
        stage.run(f"{self.name}-format", [*java, "kafka.tools.StorageTool", *storage, "-c", file])
        stage.write(f"{self.name}.log", "")
        stage.start(self.name, [*java, "kafka.Kafka", file])
        stage.wait(self.name, lambda: "Kafka Server started" in stage.log(self.name))

    def seed(self, stage: Stage, readers: Mapping[str, str] | None = None) -> None:
        """Gives GROUP the lag LAGS on TOPIC.

        `readers` maps more groups with that lag, or GROUP, to the one user who may describe each.
        """
        grants = [f"{group}={user}" for group, user in (readers or {}).items()]
        stage.run(f"{self.name}-seed", [KAFKA_LAB, "java", "SeedThrowaway", self.address, *grants])

    def _defaults(self) -> dict[str, str]:
        controller = Listener("CONTROLLER", "PLAINTEXT", self.controller_port)
        served = [Listener("OPEN", "PLAINTEXT", self.port), *self.listeners]
        every = [*served, controller]
        return {
            "process.roles": "broker,controller",
            "node.id": "1",
            "controller.quorum.voters": f"1@{controller.address}",
            "controller.listener.names": controller.name,
            "inter.broker.listener.name": "OPEN",
            "listeners": ",".join(f"{each.name}://127.0.0.1:{each.port}" for each in every),
            "advertised.listeners": ",".join(f"{each.name}://{each.address}" for each in served),
            "listener.security.protocol.map": ",".join(f"{e.name}:{e.protocol}" for e in every),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "log.dirs": f"{self.name}-data",
            "log.index.size.max.bytes": "65536",
            "log.cleaner.enable": "false",
            "auto.create.topics.enable": "false",
            "num.network.threads": "1",
            "num.io.threads": "2",
            "group.initial.rebalance.delay.ms": "0",
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
        }
