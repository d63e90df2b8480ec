"""Options for aiokafka's clients, and a first contact that says why it failed."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import create_conn
from aiokafka.errors import (
    KafkaConnectionError,
    KafkaError,
    SaslAuthenticationFailed,
    UnsupportedSaslMechanismError,
)
from aiokafka.helpers import create_ssl_context
from aiokafka.protocol.metadata import MetadataRequest

from pagecover.config import Config
from pagecover.config.kafka import KafkaSettings, Tls
from pagecover.config.limits import MIB
from pagecover.errors import ConfigError, Unavailable
from pagecover.kafka.oauth import NoToken, TokenProvider
from pagecover.kafka.transport import RESET_SECONDS, Admin
from pagecover.retrying import attempts

BATCH_BYTES = 256 * 1024
CONNECT_SECONDS = 10
_HUNG_UP = (KafkaConnectionError, ConnectionResetError)
_TOKEN_REFUSED = "it refuses the token from kafka.sasl.tokenFunction"


def connection(kafka: KafkaSettings) -> dict[str, Any]:
    """Keyword arguments that every aiokafka client takes."""
    return {"bootstrap_servers": list(kafka.brokers), "client_id": "pagecover", **_security(kafka)}


def producer_options(config: Config) -> dict[str, Any]:
    """For an `AIOKafkaProducer` whose ack means that the record is safe."""
    compression = config.kafka.compression
    return connection(config.kafka) | {
        "acks": "all",
        "compression_type": None if compression == "none" else compression,
        "linger_ms": 5,
        "max_batch_size": BATCH_BYTES,
        # The client measures before compression and the broker after, so let the broker judge.
        # Brokers drop the connection, with no answer, at 100 MiB.
        "max_request_size": max(64 * MIB, record_bytes(config)),
    }


def consumer_options(kafka: KafkaSettings) -> dict[str, Any]:
    """For an `AIOKafkaConsumer` that sees no aborted record and commits only when told to."""
    return connection(kafka) | {
        "isolation_level": "read_committed",
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
    }


def record_bytes(config: Config) -> int:
    """What we ask our topics to accept: the largest event, with room for its key and headers."""
    return config.limits.event_bytes + MIB // 4


@asynccontextmanager
async def connected(kafka: KafkaSettings) -> AsyncIterator[AIOKafkaAdminClient]:
    """An admin client, or `Unavailable` with the cause. Enter it before starting other clients."""
    await reach(kafka)
    admin = Admin(**connection(kafka), request_timeout_ms=30_000)
    try:
        try:
            await admin.start()
        except KafkaError as error:
            raise Unavailable(f"Kafka does not describe its cluster: {error}") from None
        yield admin
    finally:
        await admin.close()


async def reach(kafka: KafkaSettings) -> None:
    """Raise `Unavailable` unless some broker answers. aiokafka's clients only log the cause."""
    security = _security(kafka)

    async def ask(broker: str) -> Any:
        host, _, port = broker.rpartition(":")
        with closing(await create_conn(host.strip("[]"), int(port), **security)) as link:
            return await link.send(MetadataRequest([]))  # the first request that needs a login

    async def fault(broker: str) -> str | None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                answer: Any = await attempts(_HUNG_UP, RESET_SECONDS)(ask, broker)
        except (OSError, KafkaError) as error:
            return f"{broker} ({_cause(error, kafka)})"
        # aiokafka overlooks the refusal of a token, and the broker then gives an empty answer.
        if kafka.sasl and kafka.sasl.token_function and not answer.brokers:
            return f"{broker} ({_TOKEN_REFUSED})"
        return None

    tasks = [asyncio.create_task(fault(broker)) for broker in kafka.brokers]
    try:
        for attempt in asyncio.as_completed(tasks):
            if await attempt is None:
                return
    finally:
        for task in tasks:
            task.cancel()
    raise Unavailable(f"cannot reach Kafka at {', '.join(str(t.result()) for t in tasks)}")


def _cause(error: Exception, kafka: KafkaSettings) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted: {error.verify_message}; see kafka.tls.caFile"
        case NoToken():
            return str(error.args[0])
        case SaslAuthenticationFailed() if kafka.sasl and kafka.sasl.token_function:
            return _TOKEN_REFUSED
        case SaslAuthenticationFailed():
            return "it refuses kafka.sasl.username and password"
        case UnsupportedSaslMechanismError():
            return "it does not offer kafka.sasl.mechanism"
        case TimeoutError():
            return f"no answer in {CONNECT_SECONDS} s"
        case ConnectionRefusedError():
            return "connection refused"
        case KafkaError() | ssl.SSLError() | ConnectionError():
            return "it hung up: check that kafka.tls and kafka.sasl suit this listener"
    return str(error)


def _security(kafka: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"security_protocol": "PLAINTEXT"}
    if kafka.encrypted:
        options = {"security_protocol": "SSL", "ssl_context": _context(kafka.tls)}
    if sasl := kafka.sasl:
        options |= {
            "security_protocol": f"SASL_{options['security_protocol']}",
            "sasl_mechanism": sasl.mechanism,
            "sasl_plain_username": sasl.username,
            "sasl_plain_password": sasl.password and sasl.password.get_secret_value(),
            "sasl_oauth_token_provider": sasl.token_function and TokenProvider(sasl.token_function),
        }
    return options


def _context(tls: Tls) -> ssl.SSLContext:
    try:
        context: ssl.SSLContext = create_ssl_context(cafile=tls.ca_file)
    except OSError as error:
        raise ConfigError(f"kafka.tls.caFile: cannot use {tls.ca_file}: {error.strerror}") from None
    if tls.cert_file:
        # With no password at all, OpenSSL would ask for one on the terminal.
        password = tls.key_password.get_secret_value() if tls.key_password else ""
        try:
            context.load_cert_chain(tls.cert_file, tls.key_file, password)
        except OSError as error:
            raise ConfigError(
                f"kafka.tls.certFile: cannot use {tls.cert_file} with its key: {error.strerror}"
            ) from None
    return context
