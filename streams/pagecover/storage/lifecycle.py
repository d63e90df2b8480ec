"""The rule that expires stored bodies.

S3 sets a bucket's rules only all at once, and the client drops the parts of a rule that it does not
know. So ours goes only into a bucket that has no other, and `prune` expires bodies elsewhere.
"""

from xml.etree import ElementTree

from minio import Minio
from minio.commonconfig import ENABLED, Filter
from minio.error import S3Error
from minio.lifecycleconfig import Expiration, LifecycleConfig, Rule

_REFUSALS = ("AccessDenied", "NotImplemented", "MethodNotAllowed")


def expire_bodies(client: Minio, bucket: str, app_id: str, days: int) -> bool:
    """Set our rule in a bucket with no other, or lengthen it. Returns whether it has ours now."""
    rules, name = _rules(client, bucket), _name(app_id)
    if rules is None:
        return False
    has_ours = _has(rules, name)
    if rules and not (has_ours and len(rules) == 1 and _is_too_short(rules[0], app_id, days)):
        return has_ours
    rule = Rule(ENABLED, Filter(prefix=f"{app_id}/"), name, None, Expiration(days=days))
    try:
        client.set_bucket_lifecycle(bucket, LifecycleConfig([rule]))
    except S3Error as error:
        if error.code not in _REFUSALS:
            raise
        return has_ours
    return True


def has_our_rule(client: Minio, bucket: str, app_id: str) -> bool:
    return _has(_rules(client, bucket) or [], _name(app_id))


def _has(rules: list[ElementTree.Element], name: str) -> bool:
    return any(rule.findtext("{*}ID") == name for rule in rules)


def _is_too_short(rule: ElementTree.Element, app_id: str, days: int) -> bool:
    """Only a rule that is still as we wrote it counts, since an owner's edits would be lost."""
    values = {node.tag.rpartition("}")[2]: node.text for node in rule.iter() if not len(node)}
    set_days = int(values.pop("Days", None) or days)
    ours = {"ID": _name(app_id), "Status": ENABLED, "Prefix": f"{app_id}/"}
    return values == ours and set_days < days


def _name(app_id: str) -> str:
    return f"pagecover-{app_id}"


def _rules(client: Minio, bucket: str) -> list[ElementTree.Element] | None:
    """None if we may not see them. `get_bucket_lifecycle` raises for some valid rules."""
    try:
        answer = client._execute("GET", bucket, query_params={"lifecycle": ""})
    except S3Error as error:
        if error.code == "NoSuchLifecycleConfiguration":
            return []
        if error.code in _REFUSALS:
            return None
        raise
    return ElementTree.fromstring(answer.data).findall("{*}Rule")
