"""Each key of `featuredImage` and `recrawl`: what it takes, and what it refuses."""

from pathlib import Path

import pytest
from pydantic.alias_generators import to_snake

from pagecover.config import Config
from pagecover.config.image import ImageSettings
from pagecover.config.load import parse_config
from pagecover.errors import ConfigError
from pagecover.images.renditions import needed_boxes

RESOLVER = {"class": "FeaturedImageResolver"}


def image(**options):
    return parse_config({"featuredImage": options}).featured_image


@pytest.mark.parametrize(
    ("key", "written", "read"),
    [
        ("strategy", "First", "first"),
        ("pageContentTypePattern", " ", None),
        ("domSelector", "article img", "article img"),
        ("domSelector", "", None),
        ("minDimensions", "300 X 400", (300, 400)),
        ("minDimensions", None, None),
        ("minScore", "0.5", 0.5),
        ("imageCacheSize", "0", 0),
        ("storages", ["inline", "Disk", "INLINE"], ("INLINE", "DISK")),
        ("storages", "url, object", ("URL", "OBJECT")),
        ("storages", [], ()),
        ("storages", None, ()),
        ("scaleDimensions", 50, (50, 50)),
        ("scaleDimensions", None, None),
        ("scaleStretch", " TRUE ", True),
        ("scaleQuality", "max", "MAX"),
        ("scaleQuality", None, "AUTO"),
        ("imageFormat", "JPG", "jpg"),
        ("imageFormat", "Avif", "avif"),
        ("storageDiskDir", "/img", Path("/img")),
        ("storageDiskDir", "", None),
        ("storageDiskStructure", "dateTime", "DATETIME"),
        ("storageDiskStructure", None, "URL2PATH"),
        ("storageUrlField", "a", "a"),
        ("storageInlineField", None, "crawler.featured-image-inline"),
        ("storageDiskField", " ", "crawler.featured-image-path"),
        ("placeholder", True, True),
        ("runnersUp", 3, 3),
        ("scoring", "my.pictures:Ranker.score", "my.pictures:Ranker.score"),
    ],
)
def test_an_image_option_is_read_as_people_write_it(key, written, read):
    assert getattr(image(**{key: written}), to_snake(key)) == read


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class": "FeaturedImageResolvr"}, "class: .* did you mean FeaturedImageResolver"),
        ({"strategy": "bets"}, "strategy: 'bets' is not one of .* did you mean best"),
        ({"largest": "maybe"}, "largest: must be true or false"),
        ({"largest": True, "strategy": "best"}, "largest contradicts strategy"),
        ({"pageContentTypePattern": "text/("}, r"pageContentTypePattern: in the pattern 'text/\('"),
        ({"domSelector": "img["}, r"domSelector: 'img\[' is not a CSS selector"),
        ({"domSelector": "img:eq(1)"}, "domSelector: .* is not a CSS selector"),
        ({"minDimensions": "big"}, "minDimensions: 'big' is not a size"),
        ({"minDimension": 1}, r"minDimension: unknown key; did you mean minDimensions\?"),
        ({"minScore": "nan"}, "minScore: "),
        ({"imageCacheSize": True}, "imageCacheSize: must be a whole number"),
        ({"imageCacheSize": -1}, "imageCacheSize: must be greater"),
        ({"storages": ["URL", "DSK"]}, r"storages\[1\]: .* did you mean DISK"),
        ({"scaleDimensions": "0x10"}, "scaleDimensions: each side"),
        ({"scaleDimensions": 100_000}, "scaleDimensions: each side"),
        ({"scaleQuality": "BEST"}, "scaleQuality: 'BEST' is not one of"),
        ({"imageFormat": "jpeg2"}, "imageFormat: 'jpeg2' is not one of"),
        ({"storages": "URL,DISK", "storageUrlField": "a", "storageDiskField": "a"}, "must differ"),
        ({"renditions": [{"name": "a"}, {"name": "a"}]}, "renditions: two are named 'a'"),
        ({"renditions": [{"size": 5}]}, r"renditions\[0\].name: is required"),
        ({"renditions": [{"name": "a", "quality": 101}]}, r"renditions\[0\].quality: "),
        ({"renditions": [{"name": "a", "fit": "cover"}]}, "cover needs a size"),
        ({"renditions": [{"name": "a"}], **RESOLVER}, "renditions need OBJECT"),
        ({"sites": [{"prefer": "img"}]}, r"sites\[0\].matcher: is required"),
        ({"sites": [{"matcher": {}, "prefer": ">>"}]}, r"sites\[0\].prefer: "),
        ({"sites": [{"matcher": {}, "exclude": ["a", "["]}]}, r"sites\[0\].exclude\[1\]: "),
        ({"sites": [{"matcher": {}, "excludeUrls": ["*.gif"]}]}, r"excludeUrls\[0\]: takes keys"),
        ({"scoring": "my.score"}, "scoring: .* module:function"),
        ({"scoringMode": "replace"}, "needs a scoring function"),
    ],
)
def test_a_bad_image_option_is_refused_by_name(options, message):
    with pytest.raises(ConfigError, match=f"^featuredImage.*{message}"):
        image(**options)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"value": "1h30"}, ".value: '1h30' is not a duration"),
        ({"value": "dayly"}, ".value: .* the words are always, hourly, daily"),
        ({"applyTo": "URL"}, ".applyTo: 'URL' is not one of REFERENCE, CONTENT_TYPE"),
        ({"matcher": {"method": "REGEX", "pattern": "("}}, ".matcher.pattern: in the pattern"),
        ({"matcher": {"method": "GLOB", "pattern": "("}}, ".matcher.method: 'GLOB'"),
        ({"matcher": {"patern": "a"}}, ".matcher.patern: unknown key; did you mean pattern"),
        ({"value": "daily", "floor": "1h"}, ": floor and ceiling need value: adaptive"),
        ({"value": "adaptive", "floor": "2d", "ceiling": "1d"}, ": floor must be"),
        ({"value": "adaptive", "floor": 0}, ": floor must be"),
    ],
)
def test_a_bad_rule_stops_the_start_and_is_named(rule, message):
    with pytest.raises(ConfigError, match=rf"^recrawl.minFrequencies\[1\]{message}"):
        parse_config({"recrawl": {"minFrequencies": [{}, rule]}})


def test_our_defaults_differ_from_the_resolvers_in_these_keys():
    ours, theirs = dict(Config().featured_image), dict(ImageSettings.model_validate(RESOLVER))
    assert {key: (ours[key], theirs[key]) for key in ours if ours[key] != theirs[key]} == {
        "norconex_class": (None, "FeaturedImageResolver"),
        "strategy": ("best", "first"),
        "search_files": (True, False),
        "min_dimensions": ((200, 200), (400, 400)),
        "obey_robots": (True, False),
        "site_memory": (True, False),
        "image_cache_size": (2000, 200),
        "storages": (("URL", "OBJECT"), ("URL",)),
        "renditions": (image(renditions={"name": "thumbnail", "size": 600}).renditions, ()),
    }


@pytest.mark.parametrize(
    ("options", "strategy"),
    [
        ({"largest": True}, "largest"),
        ({"largest": "false"}, "first"),
        ({"largest": None}, "best"),
        ({"largest": False, "strategy": "best", **RESOLVER}, "best"),
    ],
)
def test_largest_is_a_spelling_of_strategy(options, strategy):
    assert Config.model_validate({"featuredImage": options}).featured_image.strategy == strategy


@pytest.mark.parametrize(
    ("options", "admitted"),
    [
        ({}, ["text/html", "application/xhtml+xml"]),
        ({"pageContentTypePattern": "text/htm"}, []),
        ({"pageContentTypePattern": "(?!text/).+"}, ["application/xhtml+xml", "image/png"]),
        ({"pageContentTypePattern": None}, ["text/html", "application/xhtml+xml", "image/png"]),
    ],
)
def test_the_content_type_pattern_must_match_the_whole_type(options, admitted):
    types = ["text/html", "application/xhtml+xml", "image/png"]
    assert list(filter(image(**options).admits, types)) == admitted


def test_a_selector_is_never_split_at_its_commas():
    (site,) = image(sites={"matcher": {}, "exclude": "nav img, aside img"}).sites
    assert site.exclude == ("nav img, aside img",)


SMALL_PNG, LARGE_JPEG = ((150, 150), "png", True), ((600, 600), "jpg", False)


@pytest.mark.parametrize(
    ("options", "made"),
    [
        ({}, [LARGE_JPEG]),
        ({"renditions": None, "imageFormat": None, "storages": "object"}, [LARGE_JPEG]),
        ({"imageFormat": "png"}, [SMALL_PNG]),
        ({"scale_dimensions": 150}, [SMALL_PNG]),
        ({"scaleDimensions": None}, [(None, "png", True)]),
        ({"scaleStretch": False}, [SMALL_PNG]),
        ({"scaleQuality": "AUTO"}, [SMALL_PNG]),
        (RESOLVER | {"storages": ["OBJECT"]}, [SMALL_PNG]),
        ({"storages": ["INLINE", "DISK"]}, [SMALL_PNG]),
        ({"storages": ["INLINE", "OBJECT"]}, [SMALL_PNG, LARGE_JPEG]),
        ({"storages": ["URL"]}, []),
    ],
)
def test_the_default_rendition_gives_way_to_norconexs_options(options, made):
    assert [(box.size, box.format, box.enlarge) for box in needed_boxes(image(**options))] == made
