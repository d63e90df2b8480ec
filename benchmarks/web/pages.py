"""Article pages like a news site's: 250 KB and 1,600 tags on average, the same for one number."""

import json
import random
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from benchmarks.web.pictures import Picture

# Weights, in per cent.
SIZES = {(640, 427): 10, (800, 600): 12, (1024, 683): 13, (1200, 630): 30, (1280, 720): 13}
SIZES |= {(1000, 1500): 7, (1920, 1080): 10, (2560, 1707): 5}
FORMATS = {"jpeg": 55, "progressive": 19, "png": 13, "webp": 11, "avif": 2}
SRCSET_WIDTHS = (300, 768)
SRCSET_SHARE = 0.6
UNDECLARED_SHARE = 0.08
# Stands where real pages have a nonce or a CSRF token, which differs on each fetch.
TOKEN = "0" * 32


class Shape(NamedTuple):
    """What a set of pages has in common. What is None varies as it does on the web."""

    kilobytes: int | None = None
    size: tuple[int, int] | None = None
    """With a size, a page offers its picture in that size alone."""
    format: str | None = None
    pictures: int = 500
    """After this many pages, the same pixels come again under other addresses."""


class Page(NamedTuple):
    url: str
    html: str
    pictures: tuple[Picture, ...] = ()
    """The page's own picture, in each size."""
    pdf: bytes = b""
    """In place of `html`."""


def article(number, site, shape):
    rng = random.Random(number)
    sizes = _own_picture(number % shape.pictures, shape)
    kilobytes = shape.kilobytes or min(1500, max(30, 200 * rng.lognormvariate(0, 0.68)))
    title = _words(rng, 8).capitalize()
    slug = "-".join(filter(str.isascii, title.lower().split()[:5]))
    url = f"{site}/news/{number}/{slug}/"
    addresses = {each.width: f"{site}/uploads/{number}{each.path(slug)}" for each in sizes}
    own = addresses[sizes[0].width]
    declared = own if shape.size or rng.random() >= UNDECLARED_SHARE else None
    srcset = ", ".join(f"{address} {width}w" for width, address in addresses.items())
    figure = (
        f'<figure class="post-media"><img src="{own}" alt="{_words(rng, 6)}" '
        + (f'srcset="{srcset}" sizes="(max-width: 800px) 100vw, 800px" ' if sizes[1:] else "")
        + f'width="{sizes[0].width}" height="{sizes[0].height}">'
        f"<figcaption>{_words(rng, 10)}</figcaption></figure>"
    )

    def part(share, piece):
        """Pieces up to this share of the page's bytes."""
        pieces, left = [], share * (kilobytes - 2) * 1000
        while left > 0:
            pieces.append(piece(rng, site))
            left -= len(pieces[-1])
        return "".join(pieces)

    html = f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
{_declarations(rng, url, title, declared)}<meta name="csrf-token" content="{TOKEN}">
<style>{part(0.23, _style)}</style></head><body class="single post-{number}">
<header class="site-header"><a href="/"><img class="logo" alt="Home"
src="{site}/theme{Picture(0, "png", 240, 60).path("logo")}"></a>
<nav><ul class="menu">{part(0.1, _menu_item)}</ul></nav></header>
<main><article class="post"><h1>{title}</h1>{figure}
<div class="post-content">{part(0.1, _paragraph)}</div></article>
<aside class="related"><h2>More stories</h2>{part(0.08, _teaser)}</aside>
<section id="comments">{part(0.07, _comment)}</section></main>
<footer><ul>{part(0.05, _menu_item)}</ul></footer>{part(0.37, _script)}
<script nonce="{TOKEN}">window.session = "{TOKEN}"</script></body></html>"""
    return Page(url, html, sizes)


def _own_picture(seed, shape):
    rng = random.Random(f"picture {seed}")
    size, format_ = (rng.choices(list(mix), list(mix.values()))[0] for mix in (SIZES, FORMATS))
    full = Picture(seed, shape.format or format_, *(shape.size or size))
    if shape.size or rng.random() >= SRCSET_SHARE:
        return (full,)
    return (full, *(full.at_width(width) for width in SRCSET_WIDTHS if width < full.width))


def _declarations(rng, url, title, picture):
    summary, author = _words(rng, 24), _words(rng, 2).title()
    published = f"2023-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T08:30:00+00:00"
    tags = {"og:type": "article", "og:title": title, "og:description": summary, "og:url": url}
    tags |= {"og:site_name": "The Daily Page", "article:published_time": published}
    linked = {"@context": "https://schema.org", "@type": "NewsArticle", "headline": title}
    linked |= {"datePublished": published, "author": {"@type": "Person", "name": author}}
    if picture:
        tags |= {"og:image": picture, "twitter:image": picture}
        linked["image"] = {"@type": "ImageObject", "url": picture}
    return (
        f'<title>{title} | The Daily Page</title><link rel="canonical" href="{url}">'
        f'<meta name="description" content="{summary}"><meta name="author" content="{author}">'
        + "".join(f'<meta property="{name}" content="{text}">' for name, text in tags.items())
        + f'<script type="application/ld+json">{json.dumps(linked)}</script>'
    )


@cache
def _vocabulary():
    """Invented words with Zipf's frequencies, so that pages compress about as real ones do."""
    rng = random.Random(0)
    syllables = [start + end for start in "bcdfghlmnprstvw" for end in ("a", "e", "in", "or", "us")]
    words = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "with", "café", "it’s"]
    words += ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(8000)]
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def _words(rng, count):
    words, weights = _vocabulary()
    return " ".join(rng.choices(words, cum_weights=weights, k=count))


def _name(rng):
    return "-".join(rng.choices(_vocabulary()[0][12:200], k=2))


def _style(rng, _):
    return (
        f".{_name(rng)} .{_name(rng)}>a:hover{{color:#{rng.getrandbits(24):06x};display:flex;"
        f"margin:0 {rng.randint(1, 40)}px;font-size:1.{rng.randint(1, 9)}rem;align-items:center}}"
    )


def _menu_item(rng, site):
    return (
        f'<li class="menu-item menu-item-{rng.randrange(9999)}"><a href="{site}/{_name(rng)}/">'
        f'<span class="label">{_words(rng, 2)}</span></a></li>\n'
    )


def _paragraph(rng, site):
    link = f'<a href="{site}/{_name(rng)}/">{_words(rng, 3)}</a>'
    return f"<p>{_words(rng, 25)}, {link}. <em>{_words(rng, 2)}</em> {_words(rng, 20)}.</p>\n"


def _teaser(rng, site):
    picture, name = Picture(rng.randrange(8), "jpeg", 768, 512), _name(rng)
    large, small = (f"{site}/teasers{each.path(name)}" for each in (picture, picture.at_width(300)))
    return (
        f'<div class="card"><a href="{site}/news/{name}/"><img loading="lazy" src="{small}" '
        f'srcset="{small} 300w, {large} 768w" width="300" height="200" alt="{_words(rng, 5)}">'
        f'</a><h3 class="card-title"><a href="{site}/news/{name}/">{_words(rng, 8)}</a></h3></div>'
    )


def _comment(rng, _):
    return (
        f'<div class="comment {_name(rng)}"><div class="comment-meta"><svg viewBox="0 0 24 24">'
        f'<path d="M{rng.randrange(24)} 2l4 8h-8z"/></svg><b>{_words(rng, 2)}</b></div>'
        f'<p>{_words(rng, 14)}</p><button type="button">Reply</button></div>\n'
    )


def _script(rng, _):
    state = {_name(rng): {"id": rng.getrandbits(40), "label": _words(rng, 6)} for _ in range(30)}
    return f"<script>window.state.push({json.dumps(state)})</script>\n"
