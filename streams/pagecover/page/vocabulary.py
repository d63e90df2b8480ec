"""The words by which markup and file names say what a part of a page is for.

Class names are mostly English whatever the page's language. Only whole words count.
"""

import re
from functools import lru_cache

LEAD, FIGURE, GALLERY, THUMBNAIL, LOGO, ICON, PORTRAIT, ADVERT, PROMOTION, TEASER, CARD = (
    1 << bit for bit in range(11)
)
MENU, SIDEBAR, FOOTER, HEADER, COMMENT, OVERLAY, HIDDEN, DECORATION, GENERIC, ITEM = (
    1 << bit for bit in range(11, 21)
)
SHARING = 1 << 21
_SUBJECT, _IMAGE = 1 << 22, 1 << 23  # together, they name an ITEM's picture
_MORE, _STORIES = 1 << 24, 1 << 25  # together, they name TEASERs
_OFFER = 1 << 26  # as in "ad-price": the advert is a classified, and the page's subject

_WORDS = {
    LEAD: "hero featured feature lead cover main primary opener aufmacher principal destacada "
    "infobox",
    FIGURE: "figure caption",
    GALLERY: "gallery slideshow slider carousel swiper zoom lightbox",
    THUMBNAIL: "thumbs thumbnails swatch swatches",
    LOGO: "logo logos logotype logotipo wordmark favicon logomark sitelogo headerlogo mainlogo",
    SHARING: "share sharing social",
    ICON: "icon icons ico sprite badge badges button btn emoji smiley smilies flag rating stars "
    "spinner loader loading spacer pixel payment payments social qr qrcode captcha arrow",
    PORTRAIT: "avatar avatars gravatar author authors autor auteur byline profile headshot bio "
    "contributor testimonial testimonials userpic signature postprofile",
    ADVERT: "ad ads adv advert adverts advertisement advertising adslot adsbygoogle sponsor "
    "sponsors sponsored promoted werbung anzeige publicidad publicite reklama taboola outbrain",
    PROMOTION: "promo promotion cta newsletter subscribe subscription signup donate partner "
    "partners affiliate",
    TEASER: "related recommended recommendation recommendations trending popular recent latest "
    "similar upsell upsells crosssell prev previous readmore recirculation recirc suggested",
    CARD: "card cards teaser teasers tile listing",
    MENU: "nav navbar navigation menu megamenu submenu dropdown breadcrumb breadcrumbs",
    SIDEBAR: "sidebar aside rail complementary",
    FOOTER: "footer contentinfo",
    HEADER: "header masthead",
    COMMENT: "comment comments reply replies",
    OVERLAY: "modal popup dialog cookie cookies consent drawer offcanvas",
    DECORATION: "bg background pattern texture divider separator shape gradient decoration",
    GENERIC: "default placeholder fallback generic noimage nophoto dummy blank",
    _OFFER: "price details description photos gallery",
    _MORE: "more other next",
    _STORIES: "stories articles posts",
    _SUBJECT: "recipe product",
    _IMAGE: "image img photo media gallery",
}
_MEANING = {
    word.encode(): sum(flag for flag, text in _WORDS.items() if word in text.split())
    for word in " ".join(_WORDS.values()).split()
}
TAGS: dict[str | None, int] = {
    "figure": FIGURE,
    "nav": MENU,
    "aside": SIDEBAR,
    "footer": FOOTER,
    "header": HEADER,
    "dialog": OVERLAY,
    "button": ICON,
}
# An `aria-label` or `itemprop` is free text, so it counts only if it is one such word.
LABELS = dict.fromkeys(_WORDS[ADVERT].split(), ADVERT) | {"author": PORTRAIT, "logo": LOGO}
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z][a-z])")  # not the capitals of a generated name
_LETTERS = bytes(ord(c.lower()) if c.isalpha() else 32 for c in map(chr, range(128))) + b" " * 128
_KNOWN = frozenset(_MEANING)
# WordPress copies a post's tags and categories into its classes, and layouts name what they hold.
_NOT_A_ROLE = re.compile(
    r"(?<!\S)(?:tag|category|no)-\S*|(?<![a-z])(?:has|with|without)(?:-| (?=[A-Z]))\S*"
)
_HEX = re.compile(r"(?<![a-z\d])(?=[a-f]*\d)[a-f\d]{4,}(?![a-z\d])")
_DESCRIPTIVE = 5  # words in a file's name


def meaning(text: str) -> int:
    """What the words of `text` say, as a union of the flags above."""
    found = 0
    for word in _KNOWN.intersection(text[:300].encode(errors="ignore").translate(_LETTERS).split()):
        found |= _MEANING[word]
    return found


def file_meaning(name: str) -> int:
    """An id may spell "ad" by chance, and a long name describes a scene, whatever its words."""
    found = meaning(name)
    if found & (ADVERT | PROMOTION | GENERIC | DECORATION | ICON):
        name = _HEX.sub("", name[:300])
        found = meaning(name)
        if len(name.encode(errors="ignore").translate(_LETTERS).split()) >= _DESCRIPTIVE:
            found &= ~(GENERIC | DECORATION | PROMOTION)
    return found


@lru_cache(maxsize=8192)  # the pages of a site share their classes
def role(names: str) -> int:
    """What an element's classes or id say."""
    if not names.islower():
        names = _CAMEL.sub(" ", names)
    found = meaning(names)
    if found and _NOT_A_ROLE.search(names):
        found = meaning(_NOT_A_ROLE.sub("", names))
    if found & _SUBJECT and found & _IMAGE:
        found |= ITEM
    if found & _MORE and found & _STORIES:
        found |= TEASER
    if found & _OFFER:
        found &= ~ADVERT
    return found & (_SUBJECT - 1)  # without the flags that only combine
