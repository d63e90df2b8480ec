"""The rule that expires stored bodies.

S3 sets a bucket's rules only all at once, and the client drops the parts of a rule that it does not
know. So ours goes only into a bucket that has none, and `prune` expires bodies in any other.
"""

from xml.etree import ElementTree

from minio import Minio
from minio.commonconfig import ENABLED, Filter
from minio.error import S3Error
from minio.lifecycleconfig import Expiration, LifecycleConfig, Rule

_REFUSALS = ("AccessDenied", "NotImplemented", "MethodNotAllowed")


def expire_bodies(client: Minio, bucket: str, app_id: str, days: int) -> bool:
    """Set our rule if the bucket has no rules. Returns whether it has ours now."""
    names = _rule_names(client, bucket)
    if names != []:
        return _name(app_id) in (names or ())
    rule = Rule(ENABLED, Filter(prefix=f"{app_id}/"), _name(app_id), None, Expiration(days=days))
    try:
        client.set_bucket_lifecycle(bucket, LifecycleConfig([rule]))
    except S3Error as error:
        if error.code not in _REFUSALS:
            raise
        return False
    return True


def has_our_rule(client: Minio, bucket: str, app_id: str) -> bool:
    return _name(app_id) in (_rule_names(client, bucket) or ())


def _name(app_id: str) -> str:
    return f"pagecover-{app_id}"


def _rule_names(client: Minio, bucket: str) -> list[str | None] | None:
    """None if we may not see them. `get_bucket_lifecycle` raises for some valid rules."""
    try:
        answer = client._execute("GET", bucket, query_params={"lifecycle": ""})
    except S3Error as error:
        if error.code == "NoSuchLifecycleConfiguration":
            return []
        if error.code in _REFUSALS:
            return None
        raise
    rules = ElementTree.fromstring(answer.data).findall("{*}Rule")
    return [rule.findtext("{*}ID") for rule in rules]
