"""Kafka and MinIO together."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from infra.stack.kafka import Kafka
from infra.stack.object_stores import Minio
from infra.stack.server import PortTaken, free_port, start_together


class Stack:
    """Both servers, empty, for the length of a `with` block.

    A port that is left out, or that another program takes first, is replaced by a free one.
    """

    def __init__(
        self,
        *,
        kafka_port: int | None = None,
        minio_port: int | None = None,
        kafka_properties: Mapping[str, object] | None = None,
        brokers: int = 1,
        proxied: bool = False,
        directory: Path | None = None,
    ) -> None:
        """A `directory` is left in place, with the logs; without one, nothing is left."""
        self._temporary = directory is None
        self.directory = directory or Path(tempfile.mkdtemp(prefix="pagecover-stack-"))
        self._properties, self._count, self._proxied = kafka_properties, brokers, proxied
        self._place(kafka_port, minio_port)

    def config(self) -> dict[str, Any]:
        """A pagecover config for these servers."""
        store = self.minio.config() | {"publicRead": True}
        return {"kafka": self.kafka.config(), "objectStore": store}

    def __enter__(self) -> Self:
        try:
            try:
                start_together(*self.servers)
            except PortTaken:  # a server opens its ports some seconds after they were found free
                for server in self.servers:
                    shutil.rmtree(server.directory)
                self._place()
                start_together(*self.servers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in self.servers:
            server.kill()
        if self._temporary:
            shutil.rmtree(self.directory, ignore_errors=True)

    def _place(self, kafka_port: int | None = None, minio_port: int | None = None) -> None:
        self.minio = Minio(self.directory / "minio", free_port(minio_port))
        self.kafka = self._broker("kafka", kafka_port)
        for number in range(2, self._count + 1):
            self._broker(f"kafka-{number}").join(self.kafka)
        self.brokers = self.kafka.nodes
        self.servers = (self.minio, *self.brokers)

    def _broker(self, name: str, port: int | None = None) -> Kafka:
        return Kafka(
            self.directory / name,
            free_port(port),
            properties=self._properties,
            proxy_port=free_port() if self._proxied else None,
        )
