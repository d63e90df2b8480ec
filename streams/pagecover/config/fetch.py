"""`fetch`: how other people's servers are treated."""

import re

from pydantic import Field, IPvAnyNetwork, SecretStr, field_validator

from pagecover import urls
from pagecover.config.section import Section

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_ONE_LINE = r"^[^\x00-\x08\x0a-\x1f\x7f]+$"
Headers = dict[str, SecretStr]


class FetchSettings(Section):
    allow_networks: tuple[IPvAnyNetwork, ...] = ()
    """Private ranges that may be contacted, such as `127.0.0.0/8`."""
    user_agent: str = Field("pagecover/0.1 (link preview)", pattern=_ONE_LINE)
    """Sent with every request. Add a way to reach you."""
    host_headers: dict[str, Headers] = Field(default_factory=dict)
    """Extra headers by host name. They never follow a redirect to another host."""
    proxy: SecretStr | None = None
    """An HTTP proxy for all requests. The address guard stays on."""
    connections: int = Field(192, ge=1)
    """Downloads at once. One that has taken 3 seconds no longer counts."""
    connections_per_host: int = Field(16, ge=1)
    """Downloads at once from one host."""
    requests_per_host_second: float = Field(100, gt=0)
    """Requests a second to one host."""
    timeout_seconds: float = Field(20, gt=0)
    """For one download, redirects included."""
    max_redirects: int = Field(10, ge=0)
    """For one download."""
    robots_for_pictures: bool = False
    """Obey robots.txt for pictures too. It always governs the pages that pagecover fetches."""

    @field_validator("host_headers")
    @classmethod
    def _by_host(cls, hosts: dict[str, Headers]) -> dict[str, Headers]:
        for host, headers in hosts.items():
            if not urls.host(f"http://{host}") or re.search(r"[/@*]|:\d+$", host):
                raise ValueError(f"{host!r} is not a plain host name, such as cdn.example.com")
            for name, value in headers.items():
                one_line = re.fullmatch(_ONE_LINE, value.get_secret_value())
                if not (_HEADER_NAME.fullmatch(name) and one_line):
                    raise ValueError(f"{host}: {name!r} is not a valid header")
        return {urls.host(f"http://{host}"): headers for host, headers in hosts.items()}

    @field_validator("proxy")
    @classmethod
    def _http_proxy(cls, proxy: SecretStr | None) -> SecretStr | None:
        if proxy and not urls.absolute(proxy.get_secret_value()):
            raise ValueError("must be a URL such as http://proxy.example.com:3128")
        return proxy
