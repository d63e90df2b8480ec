"""Where a worker listens, and where the others reach it."""

import ipaddress
import os
import socket

from yarl import URL

from pagecover.config.web import WebSettings
from pagecover.errors import ConfigError

# With port 0 the address is known only once it is bound, and Faust needs it before we serve.
_reserved: dict[WebSettings, socket.socket] = {}


def advertised_url(settings: WebSettings) -> str:
    """Also reserves the port, for `listener`. Raises `ConfigError`."""
    _reserved[settings] = reserved = listener(settings)
    if settings.advertised_url:
        return settings.advertised_url
    host, port = reserved.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return str(URL.build(scheme="http", host=host, port=port))


def listener(settings: WebSettings) -> socket.socket:
    """A listening socket, which the caller closes. Raises `ConfigError`."""
    if settings in _reserved:
        return _reserved.pop(settings)
    if not settings.token and not is_loopback(settings.host):
        raise ConfigError(f"web.token: is needed, because web.host {settings.host} is not loopback")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        found = socket.getaddrinfo(settings.host, settings.port, family, socket.SOCK_STREAM)
        return socket.create_server(
            found[0][4], family=family, dualstack_ipv6=settings.host == "::"
        )
    except (socket.gaierror, UnicodeError):
        raise ConfigError(f"web.host: {settings.host} is not a known name or address") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ConfigError(
            f"web.host, web.port: cannot listen on {settings.host}:{settings.port}: {cause}"
        ) from None


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to can be changed by its owner."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
