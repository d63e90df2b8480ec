"""Apache Kafka as a KRaft node, alone or in a cluster."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal
from uuid import uuid4

from infra.stack.certificates import Certificates
from infra.stack.errors import Command, run
from infra.stack.programs import java, kafka_jars
from infra.stack.server import HOST, Server, free_port

Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]

SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")

# A small, quick JVM: it shares a few cores with the workers under test.
JVM_OPTIONS = (
    "-Xms64m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}",
)

PROPERTIES: Mapping[str, object] = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 2,
    # Groups form at once, and may ask to lose a dead member quickly.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # After a crash, the broker cannot register again until its old session has ended.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
    "num.network.threads": 2,
    "num.io.threads": 4,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "log.index.size.max.bytes": 1 << 20,
}


class Kafka(Server):
    """Listens in plain text on `port`, and on a further port for each protocol in `listeners`.

    TLS listeners are trusted through `ca_file`. SASL listeners take `username` and `password` by
    PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512. `properties` override the broker's settings.
    With a `proxy_port`, the listener PROXIED sends its clients there, for a proxy to pass them on.
    """

    def __init__(
        self,
        directory: Path,
        port: int | None = None,
        *,
        properties: Mapping[str, object] | None = None,
        listeners: Sequence[Protocol] = (),
        proxy_port: int | None = None,
    ) -> None:
        super().__init__(directory, port)
        self.properties = dict(properties or {})
        self.username = "pagecover"
        self.password = secrets.token_hex(12)
        self.ports: dict[str, int] = {name: free_port() for name in listeners}
        self.ports["PLAINTEXT"] = self.port
        self.proxy_port = proxy_port
        if proxy_port:
            self.ports["PROXIED"] = free_port()
        self.node_id = 1
        self._controller = f"{HOST}:{free_port()}"
        self._cluster_id = uuid4().hex[:22]
        self.nodes = [self]
        self._sasl = [name for name in listeners if name.startswith("SASL")]
        self._certificates = Certificates(self.directory / "tls")
        self._certificates.issue()
        self.ca_file = self._certificates.authority

    def join(self, other: "Kafka") -> None:
        """Become a node of the other's cluster, before either has started."""
        self._cluster_id, self.nodes = other._cluster_id, other.nodes
        self.nodes.append(self)
        self.node_id = len(self.nodes)

    def address(self, protocol: Protocol = "PLAINTEXT") -> str:
        return f"{HOST}:{self.ports[protocol]}"

    def config(self) -> dict[str, object]:
        """The `kafka` section of a pagecover config."""
        return {"brokers": [node.address() for node in self.nodes]}

    def command(self) -> Command:
        """Classes in the directory's `plugins` folder, such as a topic policy, can be loaded."""
        settings = {**PROPERTIES, **self._quorum(), **self._listeners(), **self._security()}
        settings |= self.properties
        file = self.directory / "server.properties"
        file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        jvm: Command = [java(), *JVM_OPTIONS, "-cp", f"{kafka_jars()}/*:plugins"]
        if not (self.directory / "data" / "meta.properties").exists():
            command = [*jvm, "kafka.tools.StorageTool", "format", "--config", file]
            command += ["--cluster-id", self._cluster_id]
            for mechanism in SCRAM_MECHANISMS if self._sasl else ():
                user = f"{mechanism}=[name={self.username},password={self.password}]"
                command += ["--add-scram", user]
            run("format Kafka's storage", command, self.environment(), self.directory)
        return [*jvm, "kafka.Kafka", file]

    def answers(self) -> bool:
        # The port accepts connections well before the broker serves them.
        return "Kafka Server started" in self.output()

    def _quorum(self) -> dict[str, object]:
        voters = ",".join(f"{node.node_id}@{node._controller}" for node in self.nodes)
        return {
            "node.id": self.node_id,
            "controller.quorum.voters": voters,
            "offsets.topic.replication.factor": len(self.nodes),
            "transaction.state.log.replication.factor": len(self.nodes),
        }

    def _listeners(self) -> dict[str, object]:
        def listed(ports: Mapping[str, int]) -> str:
            return ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())

        proxied = {"PROXIED": self.proxy_port} if self.proxy_port else {}
        protocols = {name: name for name in self.ports}
        protocols |= dict.fromkeys(["CONTROLLER", *proxied], "PLAINTEXT")
        return {
            "listeners": f"{listed(self.ports)},CONTROLLER://{self._controller}",
            "advertised.listeners": listed(self.ports | proxied),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
        }

    def _security(self) -> dict[str, object]:
        keystore = self._certificates.key_and_certificate.relative_to(self.directory)
        settings: dict[str, object] = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAM_MECHANISMS]),
        }
        security = "org.apache.kafka.common.security"
        plain = (
            f'{security}.plain.PlainLoginModule required user_{self.username}="{self.password}";'
        )
        scram = f"{security}.scram.ScramLoginModule required;"
        logins = {"PLAIN": plain} | dict.fromkeys(SCRAM_MECHANISMS, scram)
        for listener in self._sasl:
            for mechanism, login in logins.items():
                settings[f"listener.name.{listener}.{mechanism}.sasl.jaas.config".lower()] = login
        return settings
