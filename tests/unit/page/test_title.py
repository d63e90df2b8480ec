"""The headline decides which part of a stated title is the page's own."""

import pytest

from tests.unit.page.pages import PROSE, ld, meta, read

LONG = "Pears ripen early this year"
RETOLD = "Why pears ripen so early this year"


def title(text):
    return f"<title>{text}</title>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (title("Pears – Northfield Outdoor Supplies") + "<h1>Pears</h1>", "Pears"),
        (title("Farming | Pears | Acme") + "<h1>Pears ¶</h1>", "Pears"),
        (title("Pears - a history | Acme") + "<h1>Pears — a history</h1>", "Pears - a history"),
        (title("Acme » Archive » Pears") + "<h1><a href=/>Acme</a></h1><h2>Pears</h2>", "Pears"),
        (title("Acme - pears") + "<h1><a href=/>Acme</a></h1>", "pears"),
        (title("Pears - Acme") + "<header><h1>Acme</h1></header>", "Pears"),
        (title("Acme - Pears") + "<header><h1>Acme</h1></header><h2>Pears</h2>", "Pears"),
        (title("Pears - Acme") + "<header><h1>Pears</h1></header>", "Pears"),
        (title("Pears - Acme") + "<footer><h2>Acme</h2></footer>", "Pears"),
        (title("Pears / Talk / Acme") + "<h3>Pears</h3>", "Pears"),
        (title("Pears | Valley Post | Farming"), "Pears"),
        (title("Pears - Valleypost Forum"), "Pears"),
        (title("Pears - Valley") + "<h1>Pears - Valley</h1>", "Pears - Valley"),
        (title("Valley Post: Pears"), "Pears"),
        (title("Pears (valleypost.example)"), "Pears"),
        (title("Pears - a history"), "Pears - a history"),
        (title("Санкт-Петербург") + "<h1>Петербург</h1>", "Санкт-Петербург"),
        (title(LONG) + f"<h1>{RETOLD}</h1>", RETOLD),
        (title(LONG) + "<h1>Welcome to our farm shop</h1>", LONG),
        (title(LONG) + f"<h1><span>Orchards</span><span>{LONG}</span></h1>", LONG),
        (meta("og:title", "News that matters") + title(LONG) + f"<h1>{LONG}</h1>", LONG),
        (title("Pear") + ld('{"@type": "Article", "name": "Pear", "headline": "a fruit"}'), "Pear"),
        (title("{{ vm.title }}") + "<h1>Pears</h1>", "Pears"),
        (title("%%title%% | Acme") + "<h1>Pears</h1>", "Pears"),
        (title("undefined | Acme") + "<h1>Pears</h1>", "Pears"),
        (title("Buy ${product.name} today") + "<h1>{{ name }}</h1>", None),
        (title("Escaping {{ x }} in Vue") + "<code>x</code>", "Escaping {{ x }} in Vue"),
        (title("null - Reference") + "<h1>null</h1><code>x</code>", "null"),
    ],
)
def test_the_title(html, expected):
    assert read(html + PROSE).fields.title == expected
