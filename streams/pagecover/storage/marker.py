"""An object with a random id, which tells a store from one that was emptied or replaced."""

import secrets
from functools import partial

from minio import Minio

from pagecover.storage.s3_client import put_small, read_object

# It sorts after every image. Tools empty a bucket in key order, so it is the last to go.
NAME = "store-id"
UNREADABLE = "unreadable"  # the id of a store that we may write to, but not read
_ID_BYTES = 6


def key(prefix: str) -> str:
    return f"{prefix.rstrip('/')}/{NAME}"


def read_or_create(client: Minio, bucket: str, prefix: str) -> str:
    read = partial(read_object, client, bucket, key(prefix), 2 * _ID_BYTES)
    if not (found := read()):
        put_small(client, bucket, key(prefix), secrets.token_hex(_ID_BYTES).encode(), replace=False)
        found = read()
    return found.data.decode("ascii", "replace") if found else UNREADABLE
