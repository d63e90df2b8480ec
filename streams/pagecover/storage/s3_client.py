"""Reaching an S3 server: credentials, region, bucket, and errors that hold no secret."""

import configparser
import contextlib
import os
import re
import ssl
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio import Minio
from minio.credentials import providers
from minio.credentials.credentials import Credentials
from minio.error import MinioException, S3Error

from pagecover.config.store import StoreSettings
from pagecover.errors import ConfigError, Unavailable

CONNECTIONS = 16
_PROBE_KEY = "pagecover-probe"
# With any of these, the role comes from elsewhere than the machine's metadata service.
_ROLE_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
_HINTS = {
    "InvalidAccessKeyId": "check objectStore.accessKey",
    "SignatureDoesNotMatch": "check objectStore.secretKey",
    "AuthorizationHeaderMalformed": "check objectStore.region",
    "PermanentRedirect": "check objectStore.region",
    "RequestTimeTooSkewed": "check this machine's clock",
    "NoSuchBucket": "check objectStore.bucket",
}


class _NoCredentials(Exception):
    pass


class _AwsChain(providers.ChainedProvider):
    """Variables, the credentials file, then a role."""

    def __init__(self) -> None:
        steps: list[providers.Provider] = [
            providers.EnvAWSProvider(),
            providers.AWSConfigProvider(),
        ]
        no_metadata = os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
        if not no_metadata or any(map(os.environ.get, _ROLE_VARIABLES)):
            # Its own client has no timeout, and off the cloud nothing answers.
            quick = urllib3.PoolManager(timeout=urllib3.Timeout(connect=1, read=5), retries=1)
            steps.append(providers.IamAwsProvider(http_client=quick))
        super().__init__(steps)

    def retrieve(self) -> Credentials:
        try:
            return super().retrieve()
        except configparser.Error:  # it quotes the file's lines
            raise _NoCredentials("the AWS credentials file is not valid") from None
        except (ValueError, OSError, urllib3.exceptions.HTTPError):
            raise _NoCredentials(
                "set objectStore.accessKey and secretKey, or AWS's variables, file or role"
            ) from None


def connect(settings: StoreSettings) -> Minio:
    """A client that leaves waiting to its caller. Call it within `translated`."""
    endpoint = urlsplit(settings.endpoint)
    provider: providers.Provider
    if settings.access_key and settings.secret_key:
        keys = settings.access_key.get_secret_value(), settings.secret_key.get_secret_value()
        provider = providers.StaticProvider(*keys)
    else:
        provider = _AwsChain()
    secure = endpoint.scheme == "https"
    http = urllib3.PoolManager(
        maxsize=CONNECTIONS,
        timeout=urllib3.Timeout(connect=5, read=20),
        # One more try, at once: the server may close a pooled connection just as we use it.
        retries=urllib3.Retry(1, connect=0, redirect=False, respect_retry_after_header=False),
        # It trusts SSL_CERT_FILE. Without one, each new connection would load the authorities.
        ssl_context=ssl.create_default_context() if secure else None,
    )
    try:
        host = _with_dots(endpoint.netloc)
        client = partial(Minio, host, secure=secure, credentials=provider, http_client=http)
        return client(region=_region(settings, http) or _location(client(), settings.bucket))
    except ValueError as error:
        raise ConfigError(f"objectStore: {error}") from None


def bucket_url(client: Minio, bucket: str) -> str:
    """Where the client itself reads objects: for AWS, at the bucket's own host, in its region."""
    return client.presigned_get_object(bucket, _PROBE_KEY).partition(f"/{_PROBE_KEY}?")[0]


def _with_dots(host: str) -> str:
    """AWS's older hosts, such as `s3-eu-west-1`, in today's form. The client misreads them."""
    host = re.sub(r"^s3-external-1(?=\.amazonaws\.com)", "s3", host)
    return re.sub(r"^s3-(?=[a-z]{2}-[a-z-]+-\d+\.amazonaws\.com)", "s3.", host)


def _region(settings: StoreSettings, http: urllib3.PoolManager) -> str | None:
    """The client would ask with GetBucketLocation, which a narrow policy forbids."""
    named = settings.region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    if named:
        return named
    # An unsigned request is refused, but its answer names the region.
    answer = http.request("HEAD", f"{settings.endpoint.rstrip('/')}/{settings.bucket}")
    return answer.headers.get("x-amz-bucket-region")


def _location(client: Minio, bucket: str) -> str | None:
    """For a server that names no region in its answers, as MinIO does until it is given one."""
    try:
        return client._get_region(bucket)
    except S3Error as error:
        return "us-east-1" if error.code == "AccessDenied" else None  # a later request says why


@contextlib.contextmanager
def translated(settings: StoreSettings) -> Iterator[None]:
    """Turns the client's errors, which can quote a signed request, into `Unavailable`."""
    where = f"the object store at {settings.endpoint}"
    try:
        yield
    except S3Error as error:
        hint = _HINTS.get(error.code or "")
        raise Unavailable(f"{where} refused: {error.code}{f'; {hint}' if hint else ''}") from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        if isinstance(getattr(error, "reason", error), urllib3.exceptions.SSLError):
            raise Unavailable(
                f"TLS to {where} failed: does it speak https, and is its certificate trusted? "
                "SSL_CERT_FILE can name an authority"
            ) from None
        raise Unavailable(f"{where} cannot be reached") from None
    except (MinioException, ParseError, ValueError):
        raise Unavailable(f"{where} failed, or does not speak S3") from None
    except _NoCredentials as error:
        raise Unavailable(f"no credentials were found for {where}: {error}") from None


def readable(client: Minio, bucket: str) -> bool:
    """Whether the bucket may be read. It raises for wrong keys and for a missing bucket.

    It asks for an object: asking for the bucket needs more rights, and its refusal gives no cause.
    """
    try:
        client.get_object(bucket, _PROBE_KEY).close()
    except S3Error as error:
        if error.code not in ("NoSuchKey", "AccessDenied"):
            raise
        return error.code == "NoSuchKey"
    return True


def ensure_bucket(client: Minio, bucket: str) -> bool:
    """Create it if it is missing. Returns whether it is `readable`."""
    try:
        return readable(client, bucket)
    except S3Error as error:
        if error.code != "NoSuchBucket":
            raise
    try:
        client.make_bucket(bucket)
    except S3Error as error:
        if error.code == "AccessDenied":
            raise Unavailable(f"the bucket {bucket} is missing, and may not be created") from None
        if error.code not in ("BucketAlreadyOwnedByYou", "BucketAlreadyExists"):  # we lost a race
            raise
    return readable(client, bucket)


class Content(NamedTuple):
    data: bytes
    content_type: str


def read_object(client: Minio, bucket: str, key: str, max_bytes: int) -> Content | None:
    """None if it is missing. Without the right to list, that is reported as forbidden."""
    try:
        with client.get_object(bucket, key) as response:
            return Content(response.read(max_bytes), response.headers.get("Content-Type", ""))
    except S3Error as error:
        if error.code in ("NoSuchKey", "NoSuchBucket", "AccessDenied"):
            return None
        raise


def put_small(client: Minio, bucket: str, key: str, text: bytes, *, replace: bool) -> None:
    """The client's public `put_object` cannot send a condition."""
    condition = {} if replace else {"If-None-Match": "*"}
    try:
        client._put_object(bucket, key, text, {"Content-Type": "text/plain", **condition})
    except S3Error as error:
        if not replace and error.code == "NotImplemented":  # not every S3 takes conditions
            put_small(client, bucket, key, text, replace=True)
        elif replace or error.code not in ("PreconditionFailed", "ConditionalRequestConflict"):
            raise
