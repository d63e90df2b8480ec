"""A page's referrer policy, and the `Referer` that it allows. Imports no parser."""

import re
from collections.abc import Iterable, Mapping

from ada_url import URL

from pagecover import urls
from pagecover.page.model import Candidate

DEFAULT_POLICY = "strict-origin-when-cross-origin"
# By a picture's host, and under `_ANY_HOST` the page's own. Empty for most pages.
Policies = Mapping[str, str]

_ANY_HOST = "*"
_LONGEST = 4096
# What is sent to the page's own origin, to another, and from https to http.
_SENDS = {
    "no-referrer": (None, None, None),
    "same-origin": ("url", None, None),
    "strict-origin": ("origin", "origin", None),
    "origin": ("origin", "origin", "origin"),
    DEFAULT_POLICY: ("url", "origin", None),
    "origin-when-cross-origin": ("url", "origin", "origin"),
    "no-referrer-when-downgrade": ("url", "url", None),
    "unsafe-url": ("url", "url", "url"),
}
_LEGACY = {
    "never": "no-referrer",
    "none": "no-referrer",
    "always": "unsafe-url",
    "origin-when-crossorigin": "origin-when-cross-origin",
    "default": DEFAULT_POLICY,
}


def from_header(value: str) -> str | None:
    """The last known policy counts, so that a site can list a fallback first."""
    return _last(re.findall(r"[^\s,]+", value.lower()))


def from_metas(metas: Iterable[tuple[str, str]]) -> str | None:
    """`metas` are names in lower case, each with its content."""
    said = (content.lower() for name, content in metas if name == "referrer")
    return _last(_LEGACY.get(each, each) for each in said)


def from_attribute(value: str | None) -> str | None:
    return _last([value.lower()]) if value else None


def policies(of_page: str | None, candidates: Iterable[Candidate]) -> dict[str, str]:
    """The best element that shows a picture of a host speaks for that host.

    It is a host that refuses a `Referer`, and a row has room for hosts but not for all addresses.
    """
    of_page, by_host = of_page or DEFAULT_POLICY, dict[str, str]()
    shown = [each for each in candidates if each.referrer_policy or not each.declared]
    if any(each.referrer_policy for each in shown):
        for each in shown:
            for variant in each.variants:
                by_host.setdefault(urls.host(variant.url), each.referrer_policy or of_page)
    found = {host: policy for host, policy in by_host.items() if host and policy != of_page}
    return found if of_page == DEFAULT_POLICY else found | {_ANY_HOST: of_page}


def policy_for(url: str, found: Policies) -> str:
    return found.get(urls.host(url), found.get(_ANY_HOST, DEFAULT_POLICY))


def referer(page_url: str, target_url: str, policy: str) -> str | None:
    page, target = URL(page_url), URL(target_url)
    to_own, to_other, to_insecure = _SENDS[policy]
    if page.protocol == "https:" and target.protocol != "https:":
        sent = to_insecure
    else:
        sent = to_own if page.origin == target.origin else to_other
    whole = f"{page.origin}{page.pathname}{page.search}"
    return sent and (whole if sent == "url" and len(whole) <= _LONGEST else f"{page.origin}/")


def _last(names: Iterable[str]) -> str | None:
    return next((name for name in reversed([*names]) if name in _SENDS), None)
