"""What reading a page takes and gives. These records cross into the sandbox, so they stay plain."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Strategy = Literal["best", "first", "largest"]
Kind = Literal[
    "bot challenge",
    "consent wall",
    "login wall",
    "maintenance notice",
    "empty shell",
    "error text",
    "not found",
    "moved",
]

# Low, since a page's second picture is seldom its best, yet is right when the first is dead.
DEFAULT_MIN_SCORE = 0.1


class NotContent(NamedTuple):
    """What an answer is, when it is not the page that was asked for."""

    kind: Kind
    target: str | None = None  # the absolute URL to which a page has "moved"


class KnownPage(NamedTuple):
    """The last good visit."""

    title: str | None
    text_size: int | None  # None if it was not measured


class ReadOptions(NamedTuple):
    strategy: Strategy = "best"
    selector: str | None = None  # only these elements are candidates
    prefer: tuple[str, ...] = ()  # selectors whose pictures outrank all others
    exclude: tuple[str, ...] = ()  # selectors whose pictures are never candidates
    query: str | None = None
    min_size: tuple[int, int] = (200, 200)
    # The boxes that the picture will be scaled into: width, height, and whether it must cover
    # the box. Empty when nothing is scaled, and then the largest size variant is best.
    boxes: tuple[tuple[int, int, bool], ...] = ()
    # Candidates under this score are left out, and at most `limit` are returned.
    min_score: float = 0.0
    limit: int = 200
    every_size: bool = False  # list far more of each candidate's sizes than are ever downloaded
    explain: bool = False  # list all of `Reading.rejected`
    asked_url: str | None = None  # before redirects
    known: KnownPage | None = None
    svg_and_videos: bool = True  # SVG files and the stills of embedded videos may be candidates
    agent: str = "pagecover"  # our name in robots directives
    xhtml: bool = False  # it is served as XML, where any element may close itself
    encoding: str = "utf-8"  # of the queries in its links. `read_page` fills it in

    @property
    def variants(self) -> int:
        return 16 if self.every_size else 4


class Variant(NamedTuple):
    """One address of a picture, with the size that the page claims for it."""

    url: str
    width: int | None = None
    height: int | None = None


@dataclass(slots=True)
class Candidate:
    variants: list[Variant]  # in the order in which to try them
    source: str  # how the page names it, such as "og:image" or "img"
    score: float  # the chance that this is the page's picture
    declared: bool = False
    alt: str | None = None
    title: str | None = None
    css_class: str | None = None
    reasons: dict[str, float] = field(default_factory=dict)
    built_in_score: float | None = None  # once a scoring function has replaced `score`
    lead: bool = False  # the page shows it as the picture of its own story
    referrer_policy: str | None = None  # its element's own

    @property
    def url(self) -> str:
        return self.variants[0].url


class TextFields(NamedTuple):
    title: str | None = None
    description: str | None = None
    canonical_url: str | None = None
    language: str | None = None
    site_name: str | None = None
    author: str | None = None
    published_at: str | None = None
    modified_at: str | None = None
    excerpt: str | None = None
    icon_url: str | None = None
    video_url: str | None = None


@dataclass(slots=True)
class Reading:
    fields: TextFields = field(default_factory=TextFields)
    # A hash of what a reader would see; tokens, scripts and adverts do not move it.
    fingerprint: str = ""
    # Best first under `best`; in document order under `first` and `largest`.
    candidates: list[Candidate] = field(default_factory=list)
    # The page's other pictures, best first. Asking for them never changes `candidates`.
    # Without `explain` it has at most the best one, and only if there is no candidate.
    rejected: list[Candidate] = field(default_factory=list)
    site_image_url: str | None = None  # a logo or default card that the page offers
    not_content: NotContent | None = None
    text_size: int = 0  # characters of the page's own text, without spaces, menus or adverts
    robots: tuple[str, ...] = ()  # the directives of its meta tags, for all agents or for ours
    referrer_policy: str | None = None  # that of its meta tags
