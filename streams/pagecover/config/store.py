"""`objectStore`: MinIO or any S3."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from pagecover.config.section import Section
from pagecover.redaction import without_userinfo

# Older buckets, and those of other servers, may have capitals and underscores.
_AnyBucket = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{1,61}[A-Za-z0-9]$")]


class StoreSettings(Section):
    endpoint: str = Field(pattern=r"^https?://[^/@\s]+/?$")
    """Such as `http://localhost:9000` or `https://s3.amazonaws.com`."""
    bucket: str = Field("featured-images", pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """For the scaled pictures. It is created if it is missing."""
    access_key: SecretStr | None = None
    """Without it, the usual AWS chain: variables, the credentials file, then the machine's role."""
    secret_key: SecretStr | None = None
    """Goes with `accessKey`."""
    region: str | None = None
    """By default, `AWS_REGION` or what the store says."""
    public_url: Annotated[str, AfterValidator(without_userinfo)] | None = None
    """What readers put before an object's key. By default, the bucket's own address.
    A `user:password@` is dropped, since every document would carry it."""
    public_read: bool = False
    """Let anyone read our pictures, by adding a statement to the bucket's policy."""
    body_buckets: tuple[_AnyBucket, ...] = ()
    """More buckets that an event may name, besides `bucket` and `<bucket>-pages`."""

    @property
    def pages_bucket(self) -> str:
        """Where producers put large bodies: not `bucket`, which is often open to the public."""
        return f"{self.bucket[:57]}-pages"

    @property
    def readable_buckets(self) -> tuple[str, ...]:
        """Those that an event may name."""
        return self.bucket, self.pages_bucket, *self.body_buckets

    @model_validator(mode="after")
    def _both_keys(self) -> Self:
        if (self.access_key is None) != (self.secret_key is None):
            raise ValueError("accessKey and secretKey go together")
        return self
