"""A host's notice in place of a picture."""

import pytest

from pagecover.images.notices import is_notice

ASKED = "https://i.snaps.example/3/2841_b.jpg"


@pytest.mark.parametrize(
    "name",
    [
        "removed.png",
        "en-us/photo_unavailable_l.png",
        "ImageNotFound.gif",
        "shop-no-image-800x600.jpg",
        "NOPHOTO.JPG",
        "snaps_deleted_v2.png",
        "this%20image%20has%20been%20removed.png",
        "stop-hotlinking.png",
        "copyright_v1_1280.png",
        "404.gif",
        "antileech.gif",
        "placeholder@2x.png",
    ],
)
def test_a_redirect_to_a_notice(name):
    url = f"https://static.snaps.example/{name}"
    assert (is_notice(ASKED, url), is_notice(f"{url}?w=800", url)) == (True, False)


@pytest.mark.parametrize(
    "name",
    [
        "missing-cat.jpg",
        "john-leech.jpg",
        "statue_removed.jpg",
        "quay-removed-кот.jpg",
        "IMG_404.jpg",
        "a404e.jpg",
        "full/max/0/default.jpg",
        "piano-photo.jpg",
        "no-picnic.jpg",
        "removed/2841_b.jpg",
        "2841_b.jpg?error=404",
    ],
)
def test_a_redirect_to_a_picture(name):
    assert not is_notice(ASKED, f"https://static.snaps.example/{name}")
