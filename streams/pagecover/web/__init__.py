"""The HTTP side: health, metrics, the recrawl check and the inspector."""

from pagecover.web.address import advertised_url
from pagecover.web.server import serve

__all__ = ["advertised_url", "serve"]
