import base64
import contextlib
import io
import random
import re

import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageCms, ImageStat
from thumbhash import thumb_hash_to_average_rgba

from pagecover.images.model import RenderSpec, RenditionSpec
from pagecover.images.pixels import decode
from pagecover.images.pixels.encode import encode
from pagecover.images.pixels.geometry import cropped_size, scaled_size
from pagecover.images.pixels.jpeg import coarse, upright_size
from pagecover.images.pixels.raster import Raster
from pagecover.images.pixels.render import measure, render, screen
from tests.support.pictures import opened, picture, scene

BOX = RenditionSpec((150, 150), "png", enlarge=True)
ANY = RenderSpec((1, 1), 10**8)


def scaled(data, box=BOX):
    return opened(render(data, ANY._replace(boxes=(box,))).copies[box].data)


def error(image, original):
    expected = original.thumbnail_image(image.width, height=image.height, size="force")
    return (image[:3] - expected).abs().avg()


def by_pillow(image, kind, **options):
    file = io.BytesIO()
    Image.open(io.BytesIO(image.write_to_buffer(".png"))).save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("original", "box", "expected"),
    [
        ((1200, 800), BOX, (150, 100)),
        ((600, 900), BOX, (100, 150)),
        ((400, 300), BOX, (150, 113)),
        ((100, 50), BOX, (150, 75)),
        ((3000, 4), BOX, (150, 1)),
        ((1000, 900), RenditionSpec((200, 100), "png"), (111, 100)),
        ((100, 50), RenditionSpec((150, 150), "png"), (100, 50)),
        ((400, 300), RenditionSpec(None, "png"), (400, 300)),
        ((400, 100), RenditionSpec((150, 150), "png", "stretch", enlarge=True), (150, 150)),
        ((1200, 800), RenditionSpec((300, 300), "png", "cover"), (300, 300)),
        ((400, 200), RenditionSpec((600, 600), "png", "cover"), (200, 200)),
    ],
)
@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_a_copy_has_the_size_that_its_box_asks_for(original, box, expected, suffix):
    image = scaled(picture(*original, suffix), box)
    assert (image.width, image.height) == expected


SIDES = st.tuples(st.integers(1, 5000), st.integers(1, 5000))


@given(SIDES, SIDES, st.sampled_from(["inside", "cover", "stretch"]), st.booleans())
def test_a_copy_never_leaves_its_box(original, size, fit, enlarge):
    box = RenditionSpec(size, "png", fit, enlarge)
    whole = scaled_size(original, box)
    for side, limit, uncropped, source in zip(
        cropped_size(whole, box), size, whole, original, strict=True
    ):
        assert 1 <= side <= min(limit, uncropped)
        assert enlarge or uncropped <= source


def p3_named(name):
    image = SOURCE.icc_transform("p3", input_profile="srgb").copy()
    profile = image.get("icc-profile-data") + name
    image.set("icc-profile-data", len(profile).to_bytes(4) + profile[4:])
    return image.jpegsave_buffer()


def linear():
    """In linear light, under a profile that differs from sRGB's only in its curves."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    curve = profile.index(b"para")
    profile[curve : curve + 16] = b"para" + bytes(8) + b"\0\1\0\0"  # a gamma of 1
    image = (SOURCE.colourspace("scrgb") * 65535).cast("ushort").copy(interpretation="rgb16")
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", bytes(profile))
    return image.pngsave_buffer(compression=1)


SOURCE = scene(1300, 900)
SOURCES = {
    "jpeg": lambda: SOURCE.jpegsave_buffer(),
    "progressive": lambda: SOURCE.jpegsave_buffer(interlace=True),
    "no end marker": lambda: SOURCE.jpegsave_buffer()[:-2],
    "progressive with no end marker": lambda: SOURCE.jpegsave_buffer(interlace=True)[:-2],
    "trailing junk": lambda: SOURCE.jpegsave_buffer() + b"<!-- served in 3 ms -->",
    "cmyk": lambda: SOURCE.colourspace("cmyk").jpegsave_buffer(),
    "wide gamut": lambda: SOURCE.icc_transform("p3", input_profile="srgb").jpegsave_buffer(),
    "wide gamut that names srgb": lambda: p3_named(b"Display P3 Gamut with sRGB Transfer"),
    "linear that names srgb": linear,
    "tagged srgb": lambda: SOURCE.jpegsave_buffer(profile="srgb"),
    "broken profile": lambda: by_pillow(SOURCE, "JPEG", icc_profile=b"nonsense" * 30),
    "16 bits": lambda: SOURCE.colourspace("rgb16").pngsave_buffer(compression=1),
    "16 bits and alpha": lambda: SOURCE.bandjoin(255).colourspace("rgb16").pngsave_buffer(),
    "palette": lambda: SOURCE.pngsave_buffer(palette=True, effort=1),
    "interlaced": lambda: SOURCE.pngsave_buffer(interlace=True, compression=1),
    "webp": lambda: picture(1300, 900, "webp"),
    "avif": lambda: picture(1300, 900, "avif"),
    "gif": lambda: SOURCE.gifsave_buffer(effort=1),
    "bmp": lambda: by_pillow(SOURCE, "BMP"),
    "ico": lambda: by_pillow(SOURCE, "ICO", sizes=[(256, 256)]),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_kind_of_picture_comes_out_in_its_own_colours(kind):
    image = scaled(SOURCES[kind]())
    assert (image.format, image.interpretation) == ("uchar", "srgb")
    assert error(image, SOURCE) < (12 if kind == "cmyk" else 3)


@pytest.mark.parametrize("alpha", [False, True])
def test_grey_becomes_rgb(alpha):
    grey = SOURCE.colourspace("b-w")
    image = scaled(
        (grey.bandjoin(255) if alpha else grey).pngsave_buffer(), BOX._replace(format="jpg")
    )
    assert image.bands == 3
    assert error(image, grey.colourspace("srgb")) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".webp"])
def test_a_picture_is_measured_and_scaled_upright(orientation, suffix):
    stored = scene(640, 400).copy()
    stored.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    upright, data = stored.copy_memory().autorot(), stored.write_to_buffer(suffix)
    assert measure(data, ANY) == (upright.width, upright.height)
    assert error(scaled(data), upright) < 4


@pytest.mark.parametrize("order", "<>")
def test_an_orientation_counts_in_either_byte_order(order):
    exif = Image.Exif()
    exif.endian, exif[0x0112] = order, 6
    assert measure(by_pillow(scene(64, 40), "JPEG", exif=exif), ANY) == (40, 64)


def animation(kind, frames):
    first, *rest = (Image.open(io.BytesIO(frame.pngsave_buffer())) for frame in frames)
    file = io.BytesIO()
    first.save(file, kind, save_all=True, append_images=rest, speed=10, method=0)
    return file.getvalue()


ANIMATED = ["GIF", "WEBP", "AVIF", "PNG"]
FRAME = scene(150, 100)


@pytest.mark.parametrize("kind", ANIMATED)
def test_an_animation_gives_its_first_frame(kind):
    assert error(scaled(animation(kind, [FRAME, FRAME.invert()])), FRAME) < 10


@pytest.mark.parametrize("kind", ANIMATED)
@pytest.mark.parametrize(
    ("colour", "shares"), [([255] * 3, (0, 1)), ([0, 0, 200], (0.1, 0.5, 1, 0.5, 0))]
)
def test_an_animation_that_fades_in_gives_a_later_frame(kind, colour, shares):
    frames = [(FRAME * n + [band * (1 - n) for band in colour]).cast("uchar") for n in shares]
    assert error(scaled(animation(kind, frames)), FRAME) < 10


def test_frames_past_the_pixel_limit_are_not_decoded():
    flats = [FRAME.new_from_image([level] * 3) for level in (0, 100, 200)]
    data = animation("GIF", [*flats, FRAME])
    assert render(data, RenderSpec((1, 1), 3 * 150 * 100)).reason == "blank"
    assert render(data, RenderSpec((1, 1), 4 * 150 * 100)).width == 150


def test_the_decoder_of_animated_avif_turns_a_picture_upright(monkeypatch):
    """On a still, since Pillow cannot write an animation that is turned."""
    monkeypatch.setattr(decode, "_LOADERS", re.compile(b"(?P<pillow>)"))
    exif = Image.Exif()
    exif[0x0112] = 6
    assert error(scaled(by_pillow(FRAME, "AVIF", exif=exif, speed=10)), FRAME.rot90()) < 6


@pytest.mark.parametrize(
    ("name", "kind", "keeps_alpha"),
    [
        ("png", "PNG", True),
        ("gif", "GIF", True),
        ("webp", "WEBP", True),
        ("avif", "AVIF", True),
        ("jpg", "JPEG", False),
        ("jpeg", "JPEG", False),
        ("bmp", "BMP", False),
        ("tif", "TIFF", False),
        ("tiff", "TIFF", False),
    ],
)
@pytest.mark.parametrize("size", [(150, 150), None])
def test_clear_areas_stay_clear_or_become_white(name, kind, keeps_alpha, size):
    opaque = pyvips.Image.xyz(400, 300)[0] > 200
    data = opaque.ifthenelse(scene(400, 300), 0).bandjoin(opaque).pngsave_buffer()
    box = RenditionSpec(size, name)
    image = Image.open(io.BytesIO(render(data, ANY._replace(boxes=(box,))).copies[box].data))
    *colour, alpha = image.convert("RGBA").getpixel((5, 5))
    assert (image.format, image.get_format_mimetype()) == (kind, box.content_type)
    assert alpha == 0 if keeps_alpha else min(colour) > 250


@pytest.mark.parametrize("name", ["png", "jpg", "webp", "avif"])
def test_metadata_is_stripped(name):
    exif = Image.Exif()
    exif[0x013B] = "A private name"
    data, box = (
        by_pillow(SOURCE, "JPEG", exif=exif, comment=b"A private note"),
        RenditionSpec((99, 99), name),
    )
    assert b"A private" not in render(data, ANY._replace(boxes=(box,))).copies[box].data


def test_each_quality_resamples_in_its_own_way():
    data = picture(400, 300, "png")

    def pixels(resampling, side=150):
        box = RenditionSpec((side, side), "png", enlarge=True, resampling=resampling)
        return bytes(scaled(data, box).write_to_memory())

    assert len({pixels(quality) for quality in ("LOW", "MEDIUM", "HIGH", "MAX")}) == 4
    for side, quality in [(300, "MAX"), (800, "HIGH"), (801, "MEDIUM"), (1601, "LOW")]:
        assert pixels("AUTO", side) == pixels(quality, side)


def test_cover_crops_to_what_draws_the_eye():
    wall = pyvips.Image.black(1200, 400, bands=3).linear(1, 128).cast("uchar")
    data = wall.insert(scene(300, 300), 870, 50).copy(interpretation="srgb").pngsave_buffer()
    assert scaled(data, RenditionSpec((100, 100), "png", "cover")).deviate() > 20


def test_several_copies_come_from_one_call():
    boxes = (RenditionSpec((640, 640), "webp"), RenditionSpec((100, 100), "jpg", "cover"), BOX)
    copies = render(picture(1300, 900), ANY._replace(boxes=boxes)).copies
    assert [copies[box][1:] for box in boxes] == [(640, 443), (100, 100), (150, 104)]
    assert error(opened(copies[BOX].data), SOURCE) < 3


@pytest.mark.parametrize("alpha", [False, True])
def test_a_placeholder_has_the_pictures_colours(alpha):
    red = pyvips.Image.black(600, 400).new_from_image([200, 30, 40]).copy(interpretation="srgb")
    image = red.insert(scene(100, 100), 0, 0)
    data = (image.bandjoin(pyvips.Image.xyz(600, 400)[0] > 20) if alpha else image).pngsave_buffer()
    rendered = render(data, ANY._replace(placeholder=True))
    average = thumb_hash_to_average_rgba(base64.b64decode(rendered.thumbhash))
    assert list(bytes.fromhex(rendered.color[1:])) == pytest.approx([200, 30, 40], abs=2)
    assert average[0] > 3 * average[1]


def flat(*colour):
    return SOURCE.new_from_image(list(colour))


def half(data):
    return data[: len(data) // 2]


REFUSED = {
    "html": (lambda: b"<!doctype html><title>Lost", "not-a-picture"),
    "empty": (lambda: b"", "not-a-picture"),
    "svg": (
        lambda: b'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="900"/>',
        "not-a-picture",
    ),
    "tiff": (lambda: SOURCE.tiffsave_buffer(), "not-a-picture"),
    "heic": (lambda: SOURCES["avif"]().replace(b"ftypavif", b"ftypheic", 1), "not-a-picture"),
    "text like a bitmap": (lambda: b"BMX bikes for sale, and more words", "not-a-picture"),
    "narrow": (lambda: picture(199, 900), "too-small"),
    "pixel bomb": (lambda: pyvips.Image.black(4000, 4000).pngsave_buffer(bitdepth=1), "too-large"),
    "white": (lambda: flat(255, 255, 255).jpegsave_buffer(), "blank"),
    "blue": (lambda: flat(0, 0, 200).pngsave_buffer(), "blank"),
    "clear": (lambda: SOURCE.bandjoin(0).pngsave_buffer(compression=1), "blank"),
    "most of a jpeg": (lambda: SOURCES["jpeg"]()[:-2000], "broken"),
    "most of a progressive": (lambda: SOURCES["progressive"]()[:-2000], "broken"),
    **{
        f"half a {kind}": (lambda kind=kind: half(SOURCES[kind]()), "broken")
        for kind in ("jpeg", "progressive", "palette", "bmp")
    },
}


@pytest.mark.parametrize("kind", REFUSED)
@pytest.mark.parametrize("boxes", [(), (BOX,)])
def test_what_is_no_use_is_refused_with_its_reason(kind, boxes):
    make, reason = REFUSED[kind]
    assert render(make(), RenderSpec((200, 200), 10**7, boxes)).reason == reason


@pytest.mark.parametrize("kind", ["gif", "webp", "avif"])
def test_half_a_picture_may_fail_at_its_header(kind):
    assert render(half(SOURCES[kind]()), ANY).reason in ("broken", "not-a-picture")


def test_the_start_of_a_file_rules_out_only_what_it_proves():
    spec = RenderSpec((200, 200), 10**6)
    assert screen(picture(800, 600)[:2000], spec) is None
    assert screen(b"\xff\xd8\xff\xe1\xff\xff" + bytes(2000), spec) is None  # metadata comes first
    assert screen(picture(1300, 900)[:2000], spec).reason == "too-large"
    assert screen(b"\0\0\0\x18ftypmp42" + bytes(2000), spec).reason == "not-a-picture"


def test_a_progressive_jpeg_loses_only_detail_that_a_small_copy_cannot_show():
    noisy = (SOURCE + pyvips.Image.gaussnoise(1300, 900, mean=0, sigma=20, seed=1)).cast("uchar")
    whole = noisy.jpegsave_buffer(interlace=True, restart_interval=5)
    assert len(coarse(whole)) < len(whole) / 3
    assert error(scaled(whole), noisy) < 3
    for other in (noisy.jpegsave_buffer(), half(whole), whole[:-2]):
        assert coarse(other) is other


@pytest.mark.parametrize("side", [150, 200, 300])
def test_text_in_a_progressive_jpeg_is_as_sharp_as_in_a_plain_one(side):
    strokes = (pyvips.Image.gaussnoise(400, 210, seed=1) > 140).zoom(3, 3).colourspace("srgb")
    box = RenditionSpec((side, side), "png")
    plain, progressive = (scaled(strokes.jpegsave_buffer(interlace=i), box) for i in (False, True))
    assert (plain - progressive).abs().avg() < 0.2


@given(st.integers(0, 1500), st.binary(max_size=6))
def test_no_damage_trips_the_progressive_shortcut(place, damage):
    whole = scene(64, 64).jpegsave_buffer(interlace=True)
    damaged = whole[:place] + damage + whole[place + 3 :]
    assert len(coarse(damaged)) <= len(damaged)


@given(st.integers(2, 400), st.binary(max_size=6))
def test_a_jpeg_is_never_measured_otherwise_than_it_decodes(place, damage):
    whole = picture(100, 61)
    damaged = whole[:place] + damage + whole[place + 3 :]
    assert upright_size(whole) == (100, 61)
    size = upright_size(damaged)
    with contextlib.suppress(pyvips.Error):
        image = pyvips.Image.jpegload_buffer(damaged).autorot()
        assert size in (None, (image.width, image.height))


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("size", [(1200, 630), (1203, 805), (1411, 1411), (640, 427), (301, 301)])
def test_a_side_that_the_decoder_cannot_divide_is_not_distorted(size, interlace):
    """Its last stripes stay where a full decode has them."""
    x, y = pyvips.Image.xyz(*size).bandsplit()
    waves = 128 + 60 * (x * 9000 / size[0]).sin() + 60 * (y * 9000 / size[0]).sin()
    data = waves.cast("uchar").colourspace("srgb").jpegsave_buffer(Q=85, interlace=interlace)
    small = Image.open(io.BytesIO(render(data, ANY._replace(boxes=(BOX,))).copies[BOX].data))
    exact = Image.open(io.BytesIO(data)).resize(small.size, Image.Resampling.LANCZOS)
    assert max(ImageStat.Stat(ImageChops.difference(small, exact)).mean) < 6.5


@pytest.mark.parametrize("bands", [3, 4])
@pytest.mark.parametrize("size", [(1, 1), (1, 7), (7, 1), (130, 90)])
def test_a_png_holds_exactly_its_pixels(size, bands):
    pixels = random.Random(1).randbytes(size[0] * size[1] * bands)
    data = encode(Raster(memoryview(pixels), size, bands), BOX)
    Image.open(io.BytesIO(data)).verify()
    assert bytes(opened(data).write_to_memory()) == pixels


@pytest.mark.parametrize(("quality", "chroma"), [(89, "4:2:0"), (100, "4:4:4")])
def test_even_noise_makes_a_jpeg_of_any_quality(quality, chroma):
    noise = Raster(memoryview(random.Random(1).randbytes(400 * 400 * 3)), (400, 400), 3)
    data = encode(noise, RenditionSpec(None, "jpg", quality=quality))
    assert opened(data).get("jpeg-chroma-subsample") == chroma
