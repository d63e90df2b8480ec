"""The inspector's plain words for pagecover's own terms."""

from collections.abc import Mapping

from pagecover.record.considered import BASELINES, LEAST_WEIGHT

STATUSES = {
    "ok": "Has a picture",
    "none": "No picture",
    "kept": "Keeps its earlier picture",
    "failed": "No picture yet",
    "not-html": "Not a web page",
    "gone": "The page is gone",
}
OWED = {
    "anything": "Owed anything",
    "retry": "A retry after a failure",
    "turn": "Its turn at a busy host",
    "visit": "A try at the next visit",
    "renditions": "Renditions under today’s settings",
}
SKIP_REASONS = {
    "not-due": "Not due",
    "duplicate": "Seen before",
    "stale": "Out of date",
    "fetch-failed": "Bad fetch",
}
_SOURCES = {
    "og:image": "in the page’s Open Graph tags",
    "twitter:image": "in the page’s Twitter card",
    "json-ld": "in the page’s JSON-LD",
    "microdata": "in the page’s microdata",
    "image_src": "in the page’s image_src link",
    "meta": "in the page’s meta tags",
    "img": "as an image in the page",
    "background": "as a background in the page",
    "style": "as a background in a style block",
    "attribute": "in an element’s data",
    "youtube": "as the still of an embedded video",
    "page-data": "in the page’s data",
    "rdfa": "in the page’s RDFa",
}
OWN_FILE = {
    "file": "This address is a picture itself.",
    "pdf": "This address is a PDF, and its picture is its first page.",
}
REASONS = {
    "only preloaded": "It is preloaded, but never shown",
    "first in the story": "It is the first picture of the story",
    "follows a picture": "It comes straight after another picture",
    "pictures before it": "Other pictures come before it",
    "next in line": "It is next in line if the earlier ones fail",
    "outside the story": "It lies outside the story",
    "in the site's header": "It is in the site’s header",
    "beside the headline": "It is beside the headline",
    "just above the headline": "It is just above the headline",
    "before the headline": "It comes before the headline",
    "prose before it": "It comes well into the text",
    "after the prose": "It comes after the story ends",
    "tiny": "It is shown at the size of an icon",
    "small": "It is shown small",
    "large": "It is shown large",
    "a strip": "It has the shape of a banner",
    "marked as the lead": "The page marks it as its lead picture",
    "a post's featured image": "It is the post’s featured image",
    "marked as the product or dish": "The page marks it as the product or dish",
    "in a figure": "It is set as a figure",
    "in a gallery": "It is one of a gallery",
    "among thumbnails": "It is among thumbnails",
    "marked as a logo": "The page marks it as a logo",
    "marked as an icon": "The page marks it as an icon",
    "marked as a portrait": "The page marks it as someone’s portrait",
    "in an advert": "It is part of an advert",
    "in a promotion": "It is part of a promotion",
    "among other stories": "It is among teasers for other stories",
    "in a card": "It is on a teaser card",
    "in a menu": "It is in a menu",
    "in a sidebar": "It is in a sidebar",
    "in a footer": "It is in the footer",
    "in a comment": "It is in a comment",
    "in a pop-up": "It is in a pop-up",
    "hidden": "It is hidden from readers",
    "links home": "It links to the home page, as a logo does",
    "links to a picture page": "It links to a picture viewer",
    "links to another page": "It links to another page",
    "links to another site": "It links to another site",
    "named as the lead": "Its name suggests a lead picture",
    "named as a logo": "Its name suggests a logo",
    "named as an icon": "Its name suggests an icon",
    "named as a portrait": "Its name suggests a portrait",
    "named as an advert": "Its name suggests an advert",
    "named as decoration": "Its name suggests decoration",
    "named as a default": "Its name suggests a placeholder",
    "in the theme's folder": "Its file belongs to the site’s theme",
    "name is like the title": "Its file name matches the title",
    "alt is like the title": "Its alt text matches the title",
    "alt names furniture": "Its alt text suggests a logo, an icon or the like",
    "alt is the site's name": "Its alt text is the site’s name",
    "a background": "It is a background",
    "offered in several sizes": "It comes in several sizes",
    "loaded first": "The page loads it first",
    "loaded last": "The page loads it only when scrolled to",
    "a JPEG": "It is a JPEG, as most photos are",
    "like a visit counter": "Its address looks like a visit counter’s",
    "a GIF": "It is a GIF, as few photos are",
    "a data URI": "It is embedded in the page, as placeholders are",
    "an SVG": "It is an SVG file, as most icons are",
    "a background in a style block": "It is a background in a style block",
    "named in an element's data": "It is named in an element’s data",
    "a video's still": "It is the still of an embedded video",
    "named in the page's data": "The page’s data names it as its picture",
    "only in the page's data": "The page’s data names it, but it is never shown",
    "declared as an SVG": "It is an SVG file, as most logos are",
    "named in a script": "The page’s scripts single it out",
    "named by a share button": "A share button offers it",
    "shown again": "The page shows it more than once",
    "stands for this page": "It is used in a link to this very page",
    "the only product or dish": "No other picture is marked as the product or dish",
    "upright": "It is taller than it is wide",
    "preloaded by a page without text": "It is preloaded by a page that scripts fill",
    "heads a listing": "It belongs to the first items of a listing",
    "in a box beside the story": "It is in a box beside the story",
    "declared, but may be the site's": "It may stand for the whole site",
    "several signs that it is the site's": "Several signs say that it is the site’s",
    "its name says logo": "Its name suggests a logo",
    "its name says portrait": "Its name suggests a portrait",
    "its name says default": "Its name suggests the site’s default",
    "it is in the theme's folder": "Its file belongs to the site’s theme",
    "it is shown as the logo": "The page shows it as its logo",
    "it is declared as the logo": "The page declares it as its logo",
    "it is used as a portrait": "The page uses it as someone’s portrait",
    "declared for sharing": "The page offers it for link previews",
    "first in og:image": "The page names it first in og:image",
    "first in twitter:image": "The page names it first in twitter:image",
    "first in json-ld": "The page names it first in its JSON-LD",
    "first in microdata": "The page names it first in its microdata",
    "first in image_src": "The page names it first in image_src",
    "first in meta": "The page names it first in a meta tag",
    "declared and shown as the lead": "The page both declares it and leads with it",
    "declared with a name like the title": "Its file name matches the title",
    "declared small": "The page says that it is small",
    "preferred by a rule": "A site rule prefers it",
    "selected": "It matches domSelector",
    "matches the query": "It matches the query",
}


def reason(name: str) -> str:
    """A stored name may be of another release, and is then shown as it is."""
    return REASONS.get(name, name)


def source(name: str) -> str:
    return _SOURCES.get(name, f"through the page’s {name}")


def weighty(reasons: Mapping[str, float], sign: int) -> list[str]:
    """The names of those that speak for a picture (1) or against it (-1), strongest first."""
    weights = {name: sign * weight for name, weight in reasons.items() if name not in BASELINES}
    return sorted((n for n in weights if weights[n] >= LEAST_WEIGHT), key=lambda n: -weights[n])


def chance(score: float) -> str:
    return "over 99%" if score > 0.99 else "under 1%" if score < 0.01 else f"{score:.0%}"
