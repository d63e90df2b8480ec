"""The sample site's pages. Each sets the choice of a picture another problem."""

from typing import NamedTuple

import jinja2


class Page(NamedTuple):
    path: str
    title: str
    problem: str
    template: str | None  # None for the PDF
    picture: str | None = None  # the right answer
    summary: str = ""


ARTICLE = Page(
    "/news/lighthouse",
    "The old lighthouse shines again",
    "An article that declares its picture",
    "article.html",
    "lighthouse.jpg",
    "After two winters of repairs, the lamp on the north rock was lit at dusk.",
)
PRODUCT = Page(
    "/shop/teapot",
    "Stoneware teapot, one litre",
    "A product, described in JSON-LD",
    "product.html",
    "teapot.jpg",
    "A round teapot in a sea-green glaze, with a spout that does not drip.",
)
POSTER = Page("/files/poster.pdf", "Poster", "A PDF, with its first page", None, "poster.pdf")
PAGES = (
    ARTICLE,
    PRODUCT,
    Page(
        "/recipes/fruit-tart",
        "Summer fruit tart",
        "A recipe, marked up in microdata",
        "recipe.html",
        "tart.jpg",
        "Short pastry, vanilla cream and three rings of whatever is ripe.",
    ),
    Page(
        "/walks/lake",
        "A day's walk round the mountain lake",
        "Its og:image is only the site's logo",
        "logo.html",
        "lake.jpg",
        "Fourteen level kilometres, with the peaks in view all the way.",
    ),
    Page(
        "/news/balloons",
        "Balloons rise over the valley",
        "Its og:image is a dead link",
        "dead.html",
        "balloons.jpg",
        "Still air at dawn let all three balloons leave the meadow together.",
    ),
    Page(
        "/walks/dunes",
        "A night in the dunes",
        "Its picture is loaded lazily",
        "lazy.html",
        "dunes.jpg",
        "Pitch the tent before sunset, and let the moon do the rest.",
    ),
    Page(
        "/about",
        "About this site",
        "Only a logo and teasers for other pages",
        "base.html",
        summary="A sample site that pagecover serves, and draws, on your own machine.",
    ),
    POSTER,
)


def render(template: str, **values: object) -> str:
    loader = jinja2.PackageLoader("pagecover.demo")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    return environment.get_template(template).render(pages=PAGES, **values)
