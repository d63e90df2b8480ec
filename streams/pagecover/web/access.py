"""Who may ask: whoever has the token, and never another web site through someone's browser."""

import hmac
import time

from aiohttp import web

from pagecover import urls
from pagecover.config import Config
from pagecover.web.address import is_loopback

SESSION_SECONDS = 12 * 3600
_PROXY_HEADERS = (
    *("Forwarded", "Via", "X-Real-IP"),
    *("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"),
)


class Access:
    def __init__(self, config: Config) -> None:
        token = config.web.token
        self._token = token.get_secret_value() if token else None
        self._advertised_host = urls.host(config.web.advertised_url or "")
        self._cookie = f"pagecover-{config.kafka.app_id}"

    def refuse_other_sites(self, request: web.Request) -> None:
        if _is_from_another_site(request):
            raise web.HTTPForbidden(text="requests from other web sites are refused")
        # A site can point its own name at loopback, and the browser then takes us for that site.
        host = _host(request)
        if not (self._token or is_loopback(host) or (host and host == self._advertised_host)):
            raise web.HTTPForbidden(text="without web.token, the Host header must be loopback")

    def refuse_strangers(self, request: web.Request) -> None:
        """For what writes. With no token, only a program on this machine may, and not by proxy."""
        proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if not self._token and (proxied or not is_loopback(_host(request))):
            raise web.HTTPForbidden(text="without web.token, this takes only direct local calls")

    def admits(self, request: web.Request) -> bool:
        if not self._token:
            return True
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given)
        return self.has_session(request)

    def has_session(self, request: web.Request) -> bool:
        if not (self._token and (cookie := request.cookies.get(self._cookie))):
            return False
        until = cookie.partition(".")[0]
        return _same(cookie, self._session(until)) and time.time() < int(until)

    def is_token(self, given: str) -> bool:
        return self._token is not None and _same(given.strip(), self._token)

    def start_session(self, request: web.Request, response: web.Response) -> None:
        """The cookie is an expiry time signed with the token, so every worker accepts it."""
        response.set_cookie(
            self._cookie,
            self._session(str(int(time.time()) + SESSION_SECONDS)),
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )

    def end_session(self, response: web.Response) -> None:
        response.del_cookie(self._cookie)

    def _session(self, until: str) -> str:
        signature = hmac.digest(_bytes(self._token or ""), _bytes(f"session {until}"), "sha256")
        return f"{until}.{signature.hex()}"


def _host(request: web.Request) -> str:
    return urls.host(f"http://{request.host}")


def _is_from_another_site(request: web.Request) -> bool:
    """Browsers say so in these headers, which pages cannot set. Other clients send neither."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        follows_a_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not follows_a_link
    origin = headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")  # aiohttp keeps stray bytes as surrogates
