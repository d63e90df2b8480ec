"""`objectStore.publicRead`: one statement in the bucket's policy for each prefix."""

import json
from typing import Any, get_args

from minio import Minio
from minio.error import S3Error

from pagecover.config.image import ImageFormat
from pagecover.errors import ConfigError

_REFUSALS = ("AccessDenied", "NotImplemented", "MethodNotAllowed", "MalformedPolicy")


def allow(client: Minio, bucket: str, prefix: str) -> None:
    """Add our statement, unless it is there. All others are sent back as they came."""
    ours = statement(bucket, prefix, client._get_region(bucket))
    try:
        policy = _policy(client, bucket)
        others = _listed(policy.get("Statement", []))
        if not any(_same(ours, other) for other in others):
            client.set_bucket_policy(bucket, json.dumps(policy | {"Statement": [*others, ours]}))
    except S3Error as error:
        if error.code not in _REFUSALS:
            raise
        raise ConfigError(
            f"objectStore.publicRead: the bucket {bucket} cannot be opened ({error.code}); "
            "it takes s3:GetBucketPolicy, s3:PutBucketPolicy and no block on public access"
        ) from None


def statement(bucket: str, prefix: str, region: str) -> dict[str, Any]:
    partition = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}
    cloud = next((name for start, name in partition.items() if region.startswith(start)), "aws")
    folder = f"arn:{cloud}:s3:::{bucket}/{prefix}"
    return {
        "Effect": "Allow",
        "Principal": "*",
        "Action": "s3:GetObject",
        "Resource": [f"{folder}/*.{extension}" for extension in get_args(ImageFormat)],
    }


def _policy(client: Minio, bucket: str) -> dict[str, Any]:
    try:
        return dict(json.loads(client.get_bucket_policy(bucket)))
    except S3Error as error:
        if error.code != "NoSuchBucketPolicy":
            raise
    return {"Version": "2012-10-17"}


def _same(ours: dict[str, Any], other: dict[str, Any]) -> bool:
    """Servers respell a statement, so it is known by its resources."""
    return set(_listed(other.get("Resource", []))) == set(ours["Resource"])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
