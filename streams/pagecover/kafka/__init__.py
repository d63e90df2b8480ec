"""Kafka for plain aiokafka clients: how to connect, and the topics. Nothing here imports Faust."""

from pagecover.kafka import transport
from pagecover.kafka.clients import connected, connection, consumer_options, producer_options
from pagecover.kafka.topics import (
    changelog_topic,
    forward_topic,
    provision,
    sites_topic,
    state_partition,
)

__all__ = [
    "changelog_topic",
    "connected",
    "connection",
    "consumer_options",
    "forward_topic",
    "producer_options",
    "provision",
    "sites_topic",
    "state_partition",
]

transport.install()
