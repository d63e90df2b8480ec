"""The guard as a pure function. No test here opens a connection."""

from ipaddress import ip_network

import pytest

from pagecover.fetch.guard import is_allowed

CLOSED = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 172.16.0.1
    192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 168.63.129.16 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 64:ff9b::7f00:1
    64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1 fd00:ec2::254 fe80::1%eth0 fec0::1
    ff02::1
"""


@pytest.mark.parametrize("address", CLOSED.split())
def test_what_is_not_public_is_closed(address):
    assert not is_allowed(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "::ffff:93.184.215.14", "2606:2800:21f::1"])
def test_a_public_address_is_open(address):
    assert is_allowed(address)


def test_an_allowed_network_opens_itself_alone():
    allowed = [ip_network("10.1.0.0/16")]
    assert is_allowed("10.1.2.3", allowed)
    assert is_allowed("::ffff:10.1.2.3", allowed)
    assert not is_allowed("10.2.0.1", allowed)
