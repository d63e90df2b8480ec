"""With the region given, no request is made."""

import pytest

from pagecover.config.load import parse_config
from pagecover.storage import public_read
from pagecover.storage.s3_client import bucket_url, connect


@pytest.mark.parametrize(
    ("host", "region", "bucket", "expected"),
    [
        ("s3.amazonaws.com", "eu-north-1", "pics", "pics.s3.eu-north-1.amazonaws.com"),
        ("s3.amazonaws.com/", "us-east-1", "pics", "pics.s3.us-east-1.amazonaws.com"),
        ("s3.amazonaws.com:443", "eu-north-1", "a.b.c", "s3.eu-north-1.amazonaws.com/a.b.c"),
        ("s3.eu-north-1.amazonaws.com", "eu-north-1", "pics", "pics.s3.eu-north-1.amazonaws.com"),
        ("s3.eu-north-1.amazonaws.com", "eu-north-1", "a.b", "s3.eu-north-1.amazonaws.com/a.b"),
        ("s3-eu-west-1.amazonaws.com", "eu-west-1", "pics", "pics.s3.eu-west-1.amazonaws.com"),
        ("s3-external-1.amazonaws.com", "eu-west-1", "pics", "pics.s3.eu-west-1.amazonaws.com"),
        ("s3-accelerate.amazonaws.com", "eu-west-1", "pics", "pics.s3-accelerate.amazonaws.com"),
        (
            *("s3.dualstack.eu-west-1.amazonaws.com", "eu-west-1", "pics"),
            "pics.s3.dualstack.eu-west-1.amazonaws.com",
        ),
        (
            *("s3-fips.us-east-2.amazonaws.com", "us-east-2", "pics"),
            "pics.s3-fips.us-east-2.amazonaws.com",
        ),
        (
            *("s3.cn-north-1.amazonaws.com.cn", "cn-north-1", "pics"),
            "pics.s3.cn-north-1.amazonaws.com.cn",
        ),
        ("store.test:9000/", "eu-west-1", "pics", "store.test:9000/pics"),
    ],
)
def test_an_objects_url_needs_no_redirect(monkeypatch, host, region, bucket, expected):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    section = {"endpoint": f"https://{host}", "region": region, "accessKey": "a", "secretKey": "b"}
    client = connect(parse_config({"objectStore": section}).object_store)
    assert bucket_url(client, bucket) == f"https://{expected}"


@pytest.mark.parametrize(
    ("region", "partition"),
    [("us-east-1", "aws"), ("cn-north-1", "aws-cn"), ("us-gov-west-1", "aws-us-gov")],
)
def test_a_policy_names_the_regions_own_cloud(region, partition):
    resources = public_read.statement("pics", "app", region)["Resource"]
    assert f"arn:{partition}:s3:::pics/app/*.jpg" in resources
