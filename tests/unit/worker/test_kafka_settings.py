import pytest
from aiokafka.partitioner import DefaultPartitioner
from hypothesis import given
from hypothesis import strategies as st

from pagecover import kafka
from pagecover.config.load import parse_config
from pagecover.errors import ConfigError

SASL = {"mechanism": "PLAIN", "username": "crawler", "password": "hunter2"}


def settings(**section):
    return parse_config({"kafka": section}).kafka


@pytest.mark.parametrize(
    ("section", "protocol"),
    [
        ({}, "PLAINTEXT"),
        ({"tls": {"enabled": True}}, "SSL"),
        ({"sasl": SASL}, "SASL_SSL"),
        ({"sasl": SASL, "tls": {"enabled": False}}, "SASL_PLAINTEXT"),
    ],
)
def test_a_password_travels_encrypted_unless_that_is_turned_off(section, protocol):
    assert kafka.connection(settings(**section))["security_protocol"] == protocol
    assert "hunter2" not in f"{settings(**section)!r}{settings(**section).model_dump_json()}"


@pytest.mark.parametrize(
    ("given_as", "read_as"),
    [("kafka", "kafka:9092"), (" a.example:1 ", "a.example:1"), ("[::1]:9093", "[::1]:9093")],
)
def test_a_broker_is_a_host_and_a_port(given_as, read_as):
    assert settings(brokers=[given_as]).brokers == (read_as,)


@pytest.mark.parametrize(
    ("section", "key"),
    [
        ({"brokers": []}, "brokers"),
        ({"brokers": ["kafka://a:9092"]}, "brokers"),
        ({"brokers": ["a:99999"]}, "brokers"),
        ({"topics": {"pages": "a b"}}, "topics.pages"),
        ({"topics": {"pages": "one", "deadLetter": "one"}}, "topics"),
        ({"tls": {"keyFile": "key.pem"}}, "certFile"),
        ({"sasl": SASL | {"mechanism": "GSSAPI"}}, "mechanism"),
        ({"sasl": SASL | {"mechanism": "OAUTHBEARER"}}, "needs tokenFunction"),
        ({"sasl": {"mechanism": "PLAIN", "tokenFunction": "a:b"}}, "needs username and password"),
        ({"sasl": {"mechanism": "OAUTHBEARER", "tokenFunction": "a b"}}, "tokenFunction"),
        ({"compression": "brotli"}, "compression"),
        ({"appId": "a", "topics": {"skipped": "a-forwarded"}}, "internal topic"),
        ({"appId": "a", "topics": {"pages": "a-records-changelog"}}, "internal topic"),
    ],
)
def test_a_bad_setting_is_named(section, key):
    with pytest.raises(ConfigError, match=key):
        settings(**section)


@given(st.text(st.characters(codec="ascii")), st.integers(1, 64), st.integers(1, 4))
def test_a_record_keyed_by_its_url_lands_beside_its_state(path, count, multiple):
    url, partitions = f"https://a.example/{path}", list(range(count * multiple))
    keyed = DefaultPartitioner()(url.encode(), partitions, partitions)
    assert kafka.state_partition(url, count) == keyed % count
