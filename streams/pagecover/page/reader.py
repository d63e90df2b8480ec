"""Read a page: its text fields, its pictures and its fingerprint."""

from selectolax.lexbor import LexborHTMLParser

from pagecover import urls
from pagecover.page import mixed_content, referrer
from pagecover.page.candidates.markup import AMP_ELEMENTS, ELEMENTS
from pagecover.page.candidates.ranking import rank
from pagecover.page.candidates.site_image import site_image_url
from pagecover.page.candidates.unranked import in_document_order
from pagecover.page.directives import from_metas
from pagecover.page.fields.sources import read_fields
from pagecover.page.fields.title import stated_title
from pagecover.page.fingerprint import fingerprint, own_texts, text_size
from pagecover.page.layout import Layout
from pagecover.page.metadata import Metadata
from pagecover.page.model import Candidate, Reading, ReadOptions, TextFields
from pagecover.page.parsing import parse
from pagecover.page.walls.refresh import of_refresh
from pagecover.page.walls.signs import Signs
from pagecover.page.walls.verdict import judge

_MOST_EXPLAINED = 200


def read_page(body: bytes, content_type: str | None, url: str, options: ReadOptions) -> Reading:
    """Without a content type, `body` is UTF-8. Relative links are resolved against `url`."""
    url = urls.without_credentials(url)
    tree, overflow, encoding = parse(body, content_type, url, options.xhtml)
    if encoding != options.encoding:
        options = options._replace(encoding=encoding)
    page, layout, fields = understand(tree, url)
    rejected: list[Candidate] = []
    default_card = None
    if options.strategy == "best":
        candidates, rejected, default_card = rank(tree, page, layout, fields, options)
        if options.explain:
            widest = options._replace(min_score=0, limit=max(options.limit, _MOST_EXPLAINED))
            if widest != options:
                rejected = _others(rank(tree, page, layout, fields, widest).candidates, candidates)
    else:
        candidates = in_document_order(tree, page.base, options)
    site_image = site_image_url(default_card, page, layout)
    if url[:6].lower() == "https:":
        for candidate in (*candidates, *rejected):
            mixed_content.upgrade(candidate)
    texts = own_texts(tree, layout)  # it prunes the tree, so the pictures are found first
    size = text_size([*texts, overflow])
    signs = Signs(tree, body, page, layout, fields, size, options)
    moved = of_refresh(body, content_type, url, signs.asked_url) if "refresh" in page.meta else None
    return Reading(
        fields,
        fingerprint(texts, overflow, fields),
        candidates,
        rejected,
        site_image_url=site_image,
        not_content=moved or judge(signs),
        text_size=size,
        robots=from_metas(page.metas, options.agent),
        referrer_policy=referrer.from_metas(page.metas),
    )


def understand(tree: LexborHTMLParser, url: str) -> tuple[Metadata, Layout, TextFields]:
    page = Metadata(tree, url)
    is_amp = tree.root is not None and ("amp" in tree.root.attrs or "⚡" in tree.root.attrs)
    layout = Layout(tree, stated_title(page) or "", AMP_ELEMENTS if is_amp else ELEMENTS)
    return page, layout, read_fields(tree, page, layout)


def _others(everything: list[Candidate], candidates: list[Candidate]) -> list[Candidate]:
    listed = {variant.url for candidate in candidates for variant in candidate.variants}
    return [each for each in everything if listed.isdisjoint(v.url for v in each.variants)]
