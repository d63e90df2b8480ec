"""Kafka and MinIO together."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from infra.stack.kafka import Kafka
from infra.stack.object_stores import Minio


class Stack:
    """Both servers, empty, for the length of a `with` block. Ports left out are free ones."""

    def __init__(
        self,
        *,
        kafka_port: int | None = None,
        minio_port: int | None = None,
        kafka_properties: Mapping[str, object] | None = None,
        directory: Path | None = None,
    ) -> None:
        """A `directory` is left in place, with the logs; without one, nothing is left."""
        self._temporary = directory is None
        self.directory = directory or Path(tempfile.mkdtemp(prefix="pagecover-stack-"))
        self.kafka = Kafka(self.directory / "kafka", kafka_port, properties=kafka_properties)
        self.minio = Minio(self.directory / "minio", minio_port)
        self.servers = (self.minio, self.kafka)

    def config(self) -> dict[str, Any]:
        """A pagecover config for these servers."""
        store = self.minio.config() | {"publicRead": True}
        return {"kafka": self.kafka.config(), "objectStore": store}

    def __enter__(self) -> Self:
        try:
            for server in self.servers:
                server.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for server in self.servers:
            server.kill()
        if self._temporary:
            shutil.rmtree(self.directory, ignore_errors=True)
