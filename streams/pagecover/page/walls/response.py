"""Answers that are known not to be content without parsing them."""

import re
from collections.abc import Mapping

from pagecover.page.model import NotContent
from pagecover.page.walls.addresses import wall_at

# Cloudflare, AWS WAF, Vercel and SiteGround send these only with their own page.
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_CHALLENGE = re.compile("challenge|captcha|block|deny", re.IGNORECASE)
_PLAIN = re.compile(r"text/plain|(?:application|text)/(?:[\w.-]+\+)?json")
_MAX_ERROR_BYTES = 2048


def of_response(
    url: str,
    final_url: str | None,
    headers: Mapping[str, str],
    media_type: str,
    body: bytes | None,
    was_html: bool,
) -> NotContent | None:
    """Header names are in lower case. `was_html` is true if the last good visit found HTML."""
    if any(_CHALLENGE.match(headers.get(name, "")) for name in CHALLENGE_HEADERS):
        return NotContent("bot challenge")
    if not body or len(body) > _MAX_ERROR_BYTES or not _is_plain(media_type, body):
        return None
    if final_url and (wall := wall_at(url, final_url)):
        return wall
    return NotContent("error text") if was_html else None


def _is_plain(media_type: str, body: bytes) -> bool:
    if media_type in ("application/xml", "text/xml"):
        return b"<Error>" in body  # as object stores answer
    return bool(_PLAIN.fullmatch(media_type)) and not body.lstrip().startswith(b"<")
