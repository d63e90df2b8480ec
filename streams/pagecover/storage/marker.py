"""An object with a random id, which tells a store from one that was emptied or replaced."""

import secrets

from minio import Minio
from minio.error import S3Error

# It sorts after every image. Tools empty a bucket in key order, so it is the last to go.
NAME = "store-id"
UNREADABLE = "unreadable"  # the id of a store that we may write to, but not read
_ID_BYTES = 6


def key(prefix: str) -> str:
    return f"{prefix.rstrip('/')}/{NAME}"


def read_or_create(client: Minio, bucket: str, prefix: str) -> str:
    if found := _read(client, bucket, key(prefix)):
        return found
    new = secrets.token_hex(_ID_BYTES).encode()
    try:
        # The public `put_object` cannot send a condition.
        headers = {"If-None-Match": "*", "Content-Type": "text/plain"}
        client._put_object(bucket, key(prefix), new, {**headers})
    except S3Error as error:
        if error.code not in ("PreconditionFailed", "ConditionalRequestConflict"):  # it is there
            raise
    return _read(client, bucket, key(prefix)) or UNREADABLE


def _read(client: Minio, bucket: str, key: str) -> str | None:
    try:
        with client.get_object(bucket, key) as response:
            return response.read(2 * _ID_BYTES).decode("ascii", "replace")
    except S3Error as error:
        # Without the right to list, a missing key is reported as forbidden.
        if error.code in ("NoSuchKey", "AccessDenied"):
            return None
        raise
