"""The candidates of the strategies `first` and `largest`, which judge by pixels alone."""

from selectolax.lexbor import LexborHTMLParser

from pagecover.page.candidates.markup import read_element
from pagecover.page.candidates.search import MAX_ELEMENTS
from pagecover.page.candidates.variants import distinct, in_order, resolved
from pagecover.page.model import Candidate, ReadOptions
from pagecover.page.selectors import matching, matching_or_inside, picture_keys


def in_document_order(tree: LexborHTMLParser, base: str, options: ReadOptions) -> list[Candidate]:
    """The pictures that a rule prefers come before the others, and score more."""
    excluded = picture_keys(matching_or_inside(tree, options.exclude), base)
    preferred = [*matching_or_inside(tree, options.prefer)]
    nodes = [*preferred, *matching(tree, options.selector or "img")]
    found: dict[tuple[str, ...], Candidate] = {}
    for place, node in enumerate(nodes[: 10 * MAX_ELEMENTS]):
        if len(found) >= options.limit:
            break
        element = read_element(node, base, chosen=True)
        if element is None or element.identity.key in excluded:
            continue
        variants = distinct(element.variants())
        own = 1 if element.addresses else 0  # what the element itself names stays first
        variants = variants[:own] + in_order(variants[own:], None, options)
        if variants := resolved(variants, base, options.encoding, options.variants):
            urls = tuple(variant.url for variant in variants)
            score = 0.5 if 0 < len(preferred) <= place else 1.0
            found.setdefault(urls, element.candidate(variants, score))
    return list(found.values())
