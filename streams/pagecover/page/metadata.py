"""What a page says about itself, outside its visible text."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagecover.page.jsonld import Graph
from pagecover.page.parsing import register_names
from pagecover.urls import absolute

Attributes = dict[str, str | None]
MAX_TAGS = 2000  # of each kind
_MICRODATA = "[itemprop]"


class Metadata:
    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self.tree, self.url = tree, url
        self.metas: list[tuple[str, str]] = []  # name and content, in document order
        self.links: dict[str, list[Attributes]] = {}  # by relation
        self.items: dict[str, list[LexborNode]] = {}  # microdata, by property
        self.title: str | None = None
        base: str | None = None
        blocks = []
        # A stray tag ends <head> early, so these are looked for everywhere.
        for node in tree.css("meta, link, script[type*=json i], title, base"):
            tag, attributes = node.tag, node.attributes
            if tag == "meta":
                self._add_meta(attributes)
            elif tag == "link":
                for relation in (attributes.get("rel") or "").lower().split():
                    self.links.setdefault(relation, []).append(attributes)
            elif tag == "script":
                if "ld+json" in (attributes["type"] or "").lower():
                    blocks.append(node.text_lexbor())
            elif tag == "base":
                base = base or attributes.get("href")
            elif not self.title and not _in_drawing(node):
                self.title = node.text_lexbor().strip()
        register_names(tree, _MICRODATA)
        for node in tree.css(_MICRODATA)[:MAX_TAGS]:
            for name in (node.attrs.get("itemprop") or "").lower().split():
                self.items.setdefault(name, []).append(node)
        self.base = (base and absolute(base, url)) or url
        self.meta = dict(reversed(self.metas))  # the first content of each name
        self.graph = Graph(blocks)

    def _add_meta(self, attributes: Attributes) -> None:
        content = attributes.get("content") or attributes.get("value")
        if content and (content := content.strip()):
            for key in ("property", "name", "http-equiv"):
                if key in attributes:
                    for name in (attributes[key] or "").lower().split()[:4]:
                        self.metas.append((name, content))

    def hrefs(self, relation: str) -> list[str]:
        return [href for link in self.links.get(relation, ()) if (href := link.get("href"))]


def _in_drawing(title: LexborNode) -> bool:
    parent = title.parent
    if parent is None or parent.tag == "head":
        return False
    for _ in range(20):
        if parent is None:
            break
        if parent.tag == "svg":
            return True
        parent = parent.parent
    return False


def item_value(node: LexborNode) -> str:
    """The value of a microdata property."""
    exact = node.attrs.get("title" if node.tag == "abbr" else "datetime")
    return node.attrs.get("content") or exact or node.text_lexbor()
