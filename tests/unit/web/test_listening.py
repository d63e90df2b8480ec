import socket

import pytest

from pagecover.config.load import parse_config
from pagecover.errors import ConfigError
from pagecover.web import address


def settings(**web):
    return parse_config({"web": {"port": 0} | web}).web


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "worker-1"])
@pytest.mark.parametrize("token", [None, "", " \n"])
def test_listening_beyond_loopback_needs_a_token(host, token):
    with pytest.raises(ConfigError, match=r"^web\.token: "):
        address.advertised_url(settings(host=host, token=token))


@pytest.mark.parametrize(
    ("web", "expected"),
    [
        ({}, "http://127.0.0.1:{port}"),
        ({"host": "localhost"}, "http://127.0.0.1:{port}"),
        ({"host": "0.0.0.0", "token": "t"}, f"http://{socket.gethostname().lower()}:{{port}}"),
        ({"advertisedUrl": " HTTPS://Worker-1/cover/ "}, "https://worker-1/cover"),
    ],
)
def test_the_advertised_url_names_the_port_that_was_taken(web, expected):
    url = address.advertised_url(settings(**web))
    with address.listener(settings(**web)) as listener:
        assert url == expected.format(port=listener.getsockname()[1])


def test_a_port_in_use_is_one_line_that_names_the_key():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError) as raised:
        address.advertised_url(settings(port=(port := taken.getsockname()[1])))
    assert str(raised.value) == (
        f"web.host, web.port: cannot listen on 127.0.0.1:{port}: Address already in use"
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("host", "localhost:6066"),
        ("host", "http://localhost"),
        ("token", "hush\nhush"),
        ("advertisedUrl", "worker-1:6066"),
        ("advertisedUrl", "http://me:hush@worker-1"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(key, value):
    with pytest.raises(ConfigError, match=f"web.{key}") as raised:
        settings(**{key: value})
    assert "hush" not in str(raised.value)
