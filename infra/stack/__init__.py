"""Real Kafka and real S3 servers on loopback, without Docker."""

from infra.stack.browser import chromium
from infra.stack.errors import StackError
from infra.stack.kafka import Kafka
from infra.stack.object_stores import Minio, Seaweed
from infra.stack.programs import conda_program
from infra.stack.server import Server, free_port, start_together
from infra.stack.stack import Stack

__all__ = [
    "Kafka",
    "Minio",
    "Seaweed",
    "Server",
    "Stack",
    "StackError",
    "chromium",
    "conda_program",
    "free_port",
    "start_together",
]
