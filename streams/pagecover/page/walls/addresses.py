"""What the address at which a fetch ended says of the answer."""

import re
from urllib.parse import unquote

import ada_url

from pagecover.page.model import Kind, NotContent

_MAX_CHARS = 2000


def _address(hosts: str, segments: str, starts: str) -> re.Pattern[str]:
    """A host's first label, a whole segment of the path, or the way in which the path starts."""
    return re.compile(
        rf"^(?:{hosts})\.[^/.]+\.|/(?:{segments})(?:\.[a-z]{{2,6}})?(?:[/;]|$)"
        rf"|^[^/]*(?:/[a-z]{{2}}(?:-[a-z]{{2}})?)?/(?:{starts})(?:\.[a-z]{{2,6}})?/?$"
    )


_WALLS: dict[Kind, re.Pattern[str]] = {
    "bot challenge": _address(
        r"captcha|validate(?=\.perfdrive)|geo(?=\.captcha-delivery)",
        r"(?:show|sg|validate|re|h|x|px-?)?captcha|\.within\.website|_incapsula_resource"
        r"|challenge-platform|_sec/cp_challenge|splashui|distil_r_\w+|are-?you-?(?:a-?)?human"
        r"|(?:bot|robot|browser|human)[-_]?(?:check|verification)|_____tmd_____",
        r"sorry(?:/index)?|challenge|blocked|verify",
    ),
    "consent wall": _address(
        r"consent|guce|myprivacy|cookiewall",
        r"(?:collect|cookie[-_]?|privacy[-_]?)consent|(?:cookie|consent|privacy)[-_]?(?:wall|gate)"
        r"|zustimmung|cookieabsent|cookies?[-_]not[-_]supported|age[-_]?(?:check|gate)",
        r"consent|gdpr",
    ),
    "login wall": _address(
        r"log[io]n|signin|sso|idp|auth|adfs",
        r"(?:wp-|service|user|uas/|[\w%]{2,12}:user)?(?:log|sign)[-_]?[io]n|authwall|sessions?/new"
        r"|oauth2?(?:/v[\d.]+)?/authorize|openid-connect/auth|saml2?/(?:redirect|post|sso)|adfs/ls"
        r"|anmelden|connexion|se-connecter|iniciar-sesion|inloggen|logowanie|accedi|entrar|giris",
        r"password|auth|sso",
    ),
    "maintenance notice": _address(
        r"maintenance",
        r"(?:under|site)[-_]maintenance|maintenance[-_](?:mode|page)|wartungs(?:modus|seite)",
        r"maintenance|wartung|wartungsarbeiten|mantenimiento|manutenzione|offline|503",
    ),
}
_NOT_FOUND = re.compile(
    r"^[^/]*(?:/[a-z]{2}(?:-[a-z]{2})?)?(?:/errors?(?:-?pages?)?)?/(?:error[-_]?)?404"
    r"(?:[-_]?(?:error|page))?(?:\.[a-z]{2,6})?/?$"
    r"|/(?:404[-_])?(?:page[-_]?)?not[-_]?found(?:\.[a-z]{2,6})?/?$"
)
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_WAY_BACK = re.compile(
    r"[?&](?:next|continue|return[-_]?(?:to|ur[il]|path)?|redirect[-_]?(?:to|ur[il])?"
    r"|destination|service|retpath|back[-_]?url|came_from|target[-_]?ur[il]|callback[-_]?url)=([^&]+)"
)


def wall_at(url: str, target: str) -> NotContent | None:
    """The wall that a redirect from `url` leads to, or None if the page may have moved there."""
    asked, reached = _place(url), _place(target)
    if slug(url) and not is_elsewhere(url, target):
        reached = reached.partition("/")[0]  # a page that moves keeps its name, in any folder
    for kind, address in _WALLS.items():
        if address.search(reached):
            return None if address.search(asked) else NotContent(kind)
    return NotContent("login wall") if leads_back(url, target) else None


def is_home(url: str) -> bool:
    return slug(url) in ("", "index") and "?" not in url


def is_not_found(url: str) -> bool:
    """Whether this is where sites keep their page for a 404."""
    return bool(_NOT_FOUND.search(_place(url)))


def slug(url: str) -> str:
    """The last segment of the path, without its extension. Empty for a home page."""
    return _EXTENSION.sub("", _place(url).partition("/")[2].rstrip("/").rpartition("/")[2])


def is_elsewhere(url: str, target: str) -> bool:
    """Whether a redirect changed more than the scheme, the host, the folder or a closing slash."""
    return url != target and slug(url) != slug(target)


def leads_back(url: str, target: str) -> bool:
    """Whether `target` is told to return to `url` afterwards."""
    way_back = is_elsewhere(url, target) and _WAY_BACK.search(target[:_MAX_CHARS].lower())
    path = _place(url).partition("/")[2]
    return bool(way_back and path and path in unquote(unquote(way_back[1])))


def _place(url: str) -> str:
    """The host and the path, in lower case."""
    try:
        parsed = ada_url.URL(url)
    except ValueError:
        return ""
    return unquote(f"{parsed.hostname}{parsed.pathname}"[:_MAX_CHARS]).lower()
