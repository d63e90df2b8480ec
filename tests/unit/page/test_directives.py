"""Robots directives, from headers and from meta tags."""

import pytest

from pagecover.page import directives
from tests.unit.page.pages import page, read


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("NoIndex,nofollow, noindex", ("noindex", "nofollow")),
        ("noindex nosnippet; noarchive", ("noindex", "nosnippet", "noarchive")),
        ("max-image-preview: None, max-snippet : -1", ("max-image-preview:none", "max-snippet:-1")),
        ("otherbot: noindex, noimageindex", ()),
        ("otherbot: noindex\nnosnippet\nPageCover: noimageindex", ("nosnippet", "noimageindex")),
        ("noarchive, otherbot: noindex, pagecover: max-snippet:0", ("noarchive", "max-snippet:0")),
        (
            "unavailable_after: Friday, 25-Jun-2027 15:00:00 GMT, nosnippet",
            ("unavailable_after:friday, 25-jun-2027 15:00:00 gmt", "nosnippet"),
        ),
        ("unavailable_after: June 25, 2027, none", ("unavailable_after:june 25, 2027", "none")),
        ("otherbot: unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT, nosnippet", ()),
        (" , :: <b> " + "x" * 100, ()),
    ],
)
def test_a_header_gives_what_is_meant_for_all_agents_or_for_ours(value, expected):
    assert directives.from_header(value, "pagecover") == expected


def test_meta_tags_give_what_is_meant_for_all_agents_or_for_ours():
    tags = {"ROBOTS": "NOINDEX, max-snippet: 0", "otherbot": "nofollow", "ours": "noindex,noai"}
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags.items())
    assert read(page(head=head), agent="Ours").robots == ("noindex", "max-snippet:0", "noai")


def test_a_flood_of_directives_is_cut_but_hides_none_that_we_obey():
    flood = ",".join("x" * length for length in range(1, 60))
    found = directives.from_header(f"{flood},noimageindex", "pagecover")
    assert len(found) == directives.MAX_DIRECTIVES
    assert directives.forbids_image(found)


@pytest.mark.parametrize(
    ("directive", "image", "snippet"),
    [
        ("noimageindex", True, False),
        ("max-image-preview:none", True, False),
        ("nosnippet", False, True),
        ("max-snippet:0", False, True),
        ("max-snippet:-1", False, False),
        ("noindex", False, False),
        ("none", False, False),
    ],
)
def test_what_a_directive_forbids(directive, image, snippet):
    assert directives.forbids_image([directive]) == image
    assert directives.forbids_snippet([directive]) == snippet
