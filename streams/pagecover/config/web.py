"""`web`: the HTTP endpoints of a worker, or of `serve`."""

import re

from pydantic import Field, SecretStr, field_validator

from pagecover import urls
from pagecover.config.section import Section


class WebSettings(Section):
    host: str = "127.0.0.1"
    """Any address but loopback needs a `token`."""
    port: int = Field(6066, ge=0, le=65535)
    """0 takes a free port."""
    token: SecretStr | None = None
    """Callers send it as `Authorization: Bearer`. All workers share one."""
    advertised_url: str | None = None
    """Where the other workers reach this one. By default, from `host` and `port`."""
    previews_at_once: int = Field(128, ge=1)
    """Pages that `/preview` works on at once. One host gets a quarter of them."""
    preview_seconds: float = Field(30, gt=0, allow_inf_nan=False)
    """How long a call of `/preview` waits for its document."""

    @property
    def authorization(self) -> dict[str, str]:
        """The header that a caller of a worker sends, if it needs one."""
        return {"Authorization": f"Bearer {self.token.get_secret_value()}"} if self.token else {}

    @field_validator("host")
    @classmethod
    def _is_a_bare_host(cls, host: str) -> str:
        host = host.strip().removeprefix("[").removesuffix("]")
        if not re.fullmatch(r"[\w.:%-]+", host) or host.count(":") == 1:
            raise ValueError("must be an address or a name, without a scheme or a port")
        return host

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value().strip() if token else ""  # a file ends in a line break
        if not re.fullmatch(r"[ -~]{0,4096}", text):
            raise ValueError("must be at most 4096 printable ASCII characters")
        return SecretStr(text) if text else None

    @field_validator("advertised_url")
    @classmethod
    def _is_a_base_url(cls, given: str | None) -> str | None:
        if not given:
            return None
        url = urls.absolute(given)
        if not url or re.search("[@?]", url):
            raise ValueError("must be like http://worker-1:6066, without a password or a query")
        return url.rstrip("/")
