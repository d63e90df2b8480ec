"""`kafka`: the brokers and topics."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from pagecover.config.section import Section

_BROKER = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?", re.ASCII)


def _broker(address: str) -> str:
    match = _BROKER.fullmatch(address.strip())
    if not match or not 0 < (port := int(match[2] or 9092)) < 65536:
        raise ValueError("must be host:port, as in localhost:9092")
    return f"{match[1]}:{port}"


TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Days = Annotated[float, Field(gt=0, le=36_500)]


class Topics(Section):
    pages: TopicName = "pages.fetched"
    """Page events come in here."""
    documents: TopicName = "documents.enriched"
    """Documents go out here, keyed by `id`."""
    skipped: TopicName = "pages.skipped"
    """Skips go out here."""
    dead_letter: TopicName = "pages.dead-letter"
    """Records that are not valid page events go here."""
    due: TopicName | None = None
    """If it is set, each remembered URL goes out here when it is due."""

    @model_validator(mode="after")
    def _no_loop(self) -> Self:
        if self.pages in (self.documents, self.skipped, self.dead_letter):
            raise ValueError("pages must differ from the other topics, or outcomes come back in")
        if self.due in (self.pages, self.documents, self.skipped, self.dead_letter):
            raise ValueError("due must differ from the other topics")
        return self


class Retention(Section):
    pages: Days = 7
    """Longer than the workers may ever be behind."""
    documents: Days = 30
    """Longer than their consumers may ever be behind."""
    skipped: Days = 7
    """Skips are only a report."""
    dead_letter: Days = 30
    """Long enough to fix the cause and replay."""
    due: Days = 7
    """Longer than the crawler may ever be behind."""


class Tls(Section):
    enabled: bool | None = None
    """By default, on when `sasl` or any other key of `tls` is set."""
    ca_file: Path | None = None
    """The authorities to trust, as PEM. By default, the system's."""
    cert_file: Path | None = None
    """A client certificate, as PEM, for brokers that ask for one."""
    key_file: Path | None = None
    """Its key, unless `certFile` holds that too."""
    key_password: SecretStr | None = None
    """If the key is encrypted."""

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if (self.key_file or self.key_password) and not self.cert_file:
            raise ValueError("keyFile and keyPassword need certFile")
        return self


class Sasl(Section):
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
    """One that the brokers have enabled."""
    username: str | None = Field(None, min_length=1)
    """Or an API key. For every mechanism but `OAUTHBEARER`."""
    password: SecretStr | None = None
    """Or the API key's secret."""
    token_function: str | None = Field(None, pattern=r"^[\w.]+:[\w.]+$")
    """For `OAUTHBEARER`: a `module:function`, sync or async, that returns a token."""

    @model_validator(mode="after")
    def _suits_the_mechanism(self) -> Self:
        if self.mechanism == "OAUTHBEARER":
            if not self.token_function or self.username or self.password:
                raise ValueError("OAUTHBEARER needs tokenFunction, and no username or password")
        elif self.token_function or not self.username or self.password is None:
            raise ValueError(f"{self.mechanism} needs username and password, and no tokenFunction")
        return self


class KafkaSettings(Section):
    brokers: tuple[Annotated[str, AfterValidator(_broker)], ...] = Field(
        ("localhost:9092",), min_length=1
    )
    """Each as `host:port`."""
    app_id: str = Field("pagecover", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$")
    """The consumer group, and the prefix of internal topics and of stored objects."""
    state_partitions: int = Field(8, ge=1)
    """Of the internal topics, so also the most workers. Fixed at first start."""
    topics: Topics = Topics()
    tls: Tls = Tls()
    sasl: Sasl | None = None
    """Turns TLS on too, unless `tls.enabled` is false."""
    compression: Literal["zstd", "lz4", "snappy", "gzip", "none"] = "zstd"
    """Of the records that pagecover sends. Azure Event Hubs has no `zstd`."""
    replication: int | None = Field(None, ge=1)
    """Copies of each topic that pagecover creates. By default 3, or every broker if fewer."""
    retention_days: Retention = Retention()
    """Of each topic that pagecover creates. A topic that exists keeps its own."""
    session_timeout_seconds: float = Field(10, ge=1, le=300)
    """How long a silent worker keeps its partitions. Most brokers allow no less than 6."""
    drain_seconds: float = Field(20, ge=0, le=40)
    """How long a stopping worker waits for pages in flight. The rest are handled again."""

    @model_validator(mode="after")
    def _no_internal_name(self) -> Self:
        """Workers change the settings of internal topics, and delete records from them."""
        internal = {
            f"{self.app_id}-{end}"
            for end in ("forwarded", "records-changelog", "replayed", "site-memory")
        }
        if taken := internal & {name for _, name in self.topics}:
            raise ValueError(f"topics: {min(taken)} is the name of an internal topic")
        return self

    @property
    def encrypted(self) -> bool:
        implied = bool(self.sasl or self.tls.ca_file or self.tls.cert_file)
        return implied if self.tls.enabled is None else self.tls.enabled
