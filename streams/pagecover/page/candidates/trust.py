"""How far to trust a declared picture: many sites declare their logo on every page."""

import re

from pagecover.page import vocabulary as v
from pagecover.page.candidates.addresses import Identity, is_svg
from pagecover.page.candidates.declarations import FOR_SHARING, is_among, portraits, site_marks
from pagecover.page.candidates.evidence import THEME_FOLDER, Facts
from pagecover.page.candidates.gathering import CandidateGroup
from pagecover.page.candidates.subject import PageSubject
from pagecover.page.metadata import Metadata
from pagecover.page.text import telling, words

DOUBTED = "declared, but may be the site's"
_SHARING_WORDS = words(
    "og ogp ogimage opengraph graph share sharing social fb facebook twitter seo site"
)
_CARD_WORDS = _SHARING_WORDS | words(
    "open card media meta home homepage image img preview thumb thumbnail banner new www com "
    "general"
)
_APP_ICON = re.compile("android-chrome|apple-touch|mstile|web-app-manifest")
_AVATAR = re.compile(r"avatar|headshot|^(?:profile|author|me)(?:[-_](?:pic|picture|photo))?$")
_NO_PICTURE = re.compile(
    r"^missing$|\bno[-_](?:image|img|photo|picture|cover)"
    r"|^(?:image|photo)[-_]?(?:coming|not|unavailable)"
)
_BRAND_FOLDER = re.compile(r"/brand(?:ing)?$")
_BUILD_HASH = re.compile(r"\.[\da-f]{6,}$")
_NUMBERED = re.compile(r"\d{5}|\d[a-z]+\d")  # holds an id, not just a date or a size


def stands_for_site(facts: Facts) -> bool:
    """Whether a declared picture is doubted as the site's, rather than as its author's."""
    return DOUBTED in facts and not {"its name says portrait", "it is used as a portrait"} & {
        *facts
    }


class DeclaredEvidence:
    def __init__(self, page: Metadata, subject: PageSubject, is_home: bool) -> None:
        self._page, self._subject, self._is_home = page, subject, is_home

    def facts(self, picture: CandidateGroup, by_markup: float) -> Facts:
        """`by_markup` is the chance that the markup alone gives the picture."""
        as_lead = by_markup if picture.occurrences or picture.hints else 0
        name = words(_BUILD_HASH.sub("", picture.identity.name[:200]))
        facts: Facts = {"declared and shown as the lead": as_lead}
        # The home page's subject is the site, so the site's own card is right for it.
        is_drawing = is_svg(picture.declarations[0].variant.url)
        if is_drawing:
            facts["declared as an SVG"] = 1
        if (
            doubts := []
            if self._is_home and not is_drawing
            else self._doubts(picture, name, as_lead)
        ):
            # A site repeats its default in every declaration, so their agreement says nothing.
            facts[DOUBTED] = 1
            facts["several signs that it is the site's"] = min(1, len(doubts) - 1)
            return facts | dict.fromkeys(doubts, 1)
        facts["declared"] = 1
        for declaration in picture.declarations:
            if declaration.first:
                facts[f"first in {declaration.source}"] = 1
            if declaration.source in FOR_SHARING:
                facts["declared for sharing"] = 1
        facts["declared with a name like the title"] = self._subject.likeness(name)
        sizes = (declaration.variant[1:] for declaration in picture.declarations)
        if all(width and height and max(width, height) < 300 for width, height in sizes):
            facts["declared small"] = 1
        return facts

    def _doubts(self, picture: CandidateGroup, name: set[str], as_lead: float) -> list[str]:
        """Signs that a declared picture stands for the site or the author, not for this page."""
        page, subject = self._page, self._subject
        identity, occurrence = picture.identity, picture.occurrence
        roles = occurrence.context.roles if occurrence else 0
        doubts = []
        # A long name describes a scene, such as a logo on a building.
        own_words = set(filter(str.isalpha, telling(name))) - _CARD_WORDS - subject.site
        named = subject.unexplained(v.meaning(identity.name)) if len(own_words) <= 3 else 0
        # Picture archives (IIIF) end every address in /0/default.jpg.
        is_archived = identity.name == "default" and identity.folder.endswith("/0")
        is_default = (named & v.GENERIC and not is_archived) or _NO_PICTURE.search(identity.name)
        if named & v.LOGO or (named & v.ICON and "icon" in name) or _APP_ICON.match(identity.name):
            doubts.append("its name says logo")
        elif len(own_words) <= 2 and _AVATAR.search(identity.name) and not name & subject.title:
            doubts.append("its name says portrait")
        elif is_default or self._is_site_card(name, own_words, identity):
            doubts.append("its name says default")
        in_theme = THEME_FOLDER.search(identity.folder) or _BRAND_FOLDER.search(identity.folder)
        if in_theme and not subject.likeness(name):
            doubts.append("it is in the theme's folder")
        if as_lead >= 0.5:
            return doubts
        if roles & v.LOGO or (occurrence and occurrence.link == "home"):
            doubts.append("it is shown as the logo")
        elif self._alt_says_logo(picture) or is_among(
            identity, site_marks(page, subject), page.base
        ):
            doubts.append("it is declared as the logo")
        elif roles & v.PORTRAIT or is_among(identity, portraits(page), page.base):
            doubts.append("it is used as a portrait")
        return doubts

    def _alt_says_logo(self, picture: CandidateGroup) -> bool:
        """As in "Valley Post logo", and not in "The brewery's logo comes down"."""
        alt = next((each.alt for each in picture.declarations if isinstance(each.alt, str)), "")
        if not self._subject.unexplained(v.meaning(alt)) & v.LOGO:
            return False
        return len(words(alt[:300]) - self._subject.site) <= 3

    def _is_site_card(self, name: set[str], own_words: set[str], identity: Identity) -> bool:
        """As in /img/og-image.png. In a folder of the page's own, such a name means nothing."""
        slug = self._page.url.partition("?")[0].rstrip("/").rpartition("/")[2].lower()
        if "=" in identity.key or slug in (*identity.folder.split("/")[-2:], identity.name):
            return False  # drawn for this page, as in /api/og?post=7
        folder = "/".join(identity.folder.split("/")[-2:])
        if _NUMBERED.search(folder) or (words(folder) | name) & self._subject.title:
            return False
        if any(_NUMBERED.search(word) and "x" not in word for word in name):
            return False
        card_words = len(name & _CARD_WORDS)
        if own_words:  # perhaps the site's initials
            return card_words > 1 and sum(map(len, own_words)) < 5
        site = self._subject.site
        spells_the_site = sum(map(len, name & site)) >= max(map(len, site), default=1)
        return spells_the_site or bool(name & _SHARING_WORDS)
