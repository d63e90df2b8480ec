import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagecover.failure import Failure
from pagecover.images.model import Rendered, RenderSpec, RenditionSpec
from pagecover.images.pixels.render import render, screen
from pagecover.page.pdf import read_pdf
from tests.support.pictures import opened, pdf, picture, svg

BOX = RenditionSpec((600, 600), "png")
SPEC = RenderSpec((200, 200), 64 * 10**6, (BOX,), svg=True, pdf=True)


def drawn(data, box=BOX):
    return opened(render(data, SPEC._replace(boxes=(box,))).copies[box].data)


@pytest.mark.parametrize(
    "size", ['width="300" height="200"', 'viewBox="0 0 300 200"', 'viewBox="0 0 90000 60000"']
)
def test_an_svg_is_drawn_sharp_at_the_size_of_its_box(size):
    image = drawn(svg(size=size))
    assert (image.width, image.height) == (600, 400)
    assert (image(299, 9), image(300, 9)[3]) == ([0, 0, 255, 255], 0)


@pytest.mark.parametrize(
    ("box", "size"),
    [
        (RenditionSpec(None, "png"), (300, 200)),
        (RenditionSpec((500, 500), "jpg", "cover"), (500, 500)),
        (RenditionSpec((100, 700), "png", "stretch"), (100, 700)),
    ],
)
def test_an_svg_fills_any_box(box, size):
    image = drawn(svg(), box)
    assert (image.width, image.height) == size


@pytest.mark.parametrize(
    "prolog",
    [
        f'\ufeff<?xml version="1.0"?>\n<!-- {"A long licence. " * 200} -->\n',
        '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY a "<g/>">]>',
    ],
    ids=["comment", "doctype"],
)
def test_an_svg_may_have_a_prolog(prolog):
    assert drawn(svg(prolog=prolog)).width == 600


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (svg(size='viewBox="0 0 24 24"'), "too-small"),
        (svg('<rect width="100%" height="100%"/>'), "blank"),
        (svg()[:-9], "not-a-picture"),
        (b"<p>" + svg(), "not-a-picture"),
        (pdf(colour="1 1 1"), "blank"),
        (pdf()[:120], "broken"),
    ],
    ids=range(6),
)
def test_a_drawing_that_is_no_use_is_refused(data, reason):
    assert render(data, SPEC).reason == reason


@pytest.mark.parametrize("data", [svg(), pdf()], ids=["svg", "pdf"])
def test_a_drawing_counts_only_where_it_is_wanted(data):
    unwanted = SPEC._replace(svg=False, pdf=False)
    assert render(data, unwanted).reason == screen(data[:150], unwanted).reason == "not-a-picture"
    assert screen(data[:150], SPEC) is None


def test_an_svg_shows_an_embedded_picture():
    uri = f"data:image/jpeg;base64,{base64.b64encode(picture(300, 200)).decode()}"
    assert drawn(svg(f'<image href="{uri}" width="300" height="200"/>'))(500, 200)[3] == 255


@pytest.mark.parametrize("place", ["relative", "path", "file", "http"])
def test_an_svg_loads_nothing_from_outside(tmp_path, origin, monkeypatch, place):
    cover = '<rect xmlns="http://www.w3.org/2000/svg" id="a" width="300" height="200" fill="red"/>'
    contents = {
        "a.png": picture(300, 200, "png"),
        "a.svg": svg(cover),
        "a.xml": cover.encode(),
        "a.css": b"rect { fill: red }",
        "a.dtd": f"<!ENTITY a '{cover}'>".encode(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        origin.serve(f"/{name}", content)
    monkeypatch.chdir(tmp_path)
    at = {"relative": ".", "path": tmp_path, "file": tmp_path.as_uri(), "http": origin.url}[place]
    plain = render(svg(), SPEC)
    for data in (
        svg(f'<image href="{at}/a.png" width="300" height="200"/>'),
        svg(f'<use href="{at}/a.svg#a"/>'),
        svg(f'<xi:include href="{at}/a.xml"><xi:fallback/></xi:include>'),
        svg(f'<style>@import url("{at}/a.css");</style>'),
        svg(prolog=f'<?xml-stylesheet type="text/css" href="{at}/a.css"?>'),
        svg("&a;", prolog=f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{at}/a.xml">]>'),
        svg("&a;", prolog=f'<!DOCTYPE svg SYSTEM "{at}/a.dtd">'),
        svg("&a;", prolog=f'<!DOCTYPE svg [<!ENTITY % b SYSTEM "{at}/a.dtd"> %b;]>'),
    ):
        made = render(data, SPEC)
        assert made == plain or ((b"ENTITY" in data or b".dtd" in data) and made.reason), data
    assert origin.paths == []


@pytest.mark.parametrize(
    ("page", "size", "red", "white"),
    [
        ("/MediaBox [0 0 600 800]", (450, 600), (9, 9), (9, 590)),
        ("/MediaBox [0 0 600 800] /Rotate 90", (600, 450), (590, 9), (9, 9)),
        ("/MediaBox [0 0 14400 14400]", (600, 600), (9, 575), (9, 9)),
    ],
)
def test_a_pdf_gives_its_first_page_upright_on_white(page, size, red, white):
    image = drawn(pdf(page=page))
    assert (image.width, image.height) == size
    assert (image(*red), image(*white)) == ([255, 0, 0], [255, 255, 255])


@pytest.mark.parametrize(
    ("info", "title", "author"),
    [
        ("/Title ( River\\n banks ) /Author (The trust)", "River banks", "The trust"),
        (f"/Title <FEFF{'Мост'.encode('utf-16-be').hex()}>", "Мост", None),
        ("/Title (Microsoft Word - draft 3) /Author (Windows User)", None, None),
        ("/Title (final_v2.indd) /Author (admin)", None, None),
        ("/Title (Untitled-1)", None, None),
        ("/Title (Untitled works)", "Untitled works", None),
        ("/Title 7 /Author [1]", None, None),
    ],
)
def test_a_pdf_gives_the_title_and_author_that_a_person_wrote(info, title, author):
    fields = read_pdf(pdf(info))
    assert (fields.title, fields.author) == (title, author)


@given(st.sampled_from([pdf("/Title (A)"), svg()]), st.integers(0, 600), st.binary(max_size=6))
def test_no_damage_to_a_drawing_raises(whole, place, damage):
    damaged = whole[:place] + damage + whole[place + 3 :]
    read_pdf(damaged)
    assert isinstance(render(damaged, SPEC._replace(boxes=())), Rendered | Failure)
