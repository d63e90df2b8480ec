"""Which traits a host's sample shows to be the site's, and that all workers come to agree."""

import contextlib
import random

import pytest

from pagecover import urls
from pagecover.record.traits import Traits, split_suffix, trait
from pagecover.sites import sample
from pagecover.sites.memory import SiteMemory

HOST = "site.example"
CARD = trait(HOST, "image", "card")
WORDS = [f"word{number}" for number in range(500)]


def sampled(number, images=("card",), **fields):
    url = f"https://{HOST}/{number}"
    traits = Traits.of(HOST, fields, list(images))
    return sample.lines_of(urls.page_id(url), url, HOST, fields, traits)


def site_traits(*pages):
    lines = [sampled(number, **each) for number, each in enumerate(pages)]
    samples = (sorted(each[name] for each in lines if name in each) for name in set().union(*lines))
    return set().union(*map(sample.site_traits, samples))


@pytest.mark.parametrize(
    ("title", "parts"),
    [
        ("Herons return | Valley Post", ("Herons return", "Valley Post")),
        ("Herons - Nature — Valley Post", ("Herons - Nature", "Valley Post")),
        ("Herons|Valley Post", ("Herons", "Valley Post")),
        ("白鷺が戻る_渓谷新聞", ("白鷺が戻る", "渓谷新聞")),
        ("A well-known snake_case name", ("A well-known snake_case name", "")),
        ("- Herons -", ("- Herons -", "")),
    ],
)
def test_a_suffix_follows_the_last_separator(title, parts):
    assert split_suffix(title) == parts


@pytest.mark.parametrize(
    ("first", "second", "is_the_sites"),
    [
        ({"title": "The weir is mended"}, {"title": "The herons return"}, True),
        ({"title": "堰の修理が終わる"}, {"title": "白鷺が谷に戻る"}, True),
        ({"title": "Linen shirt, blue"}, {"title": "Linen shirt, red"}, False),
        ({"title": "Blue - Linen shirt"}, {"title": "Red - Linen shirt"}, False),
        ({"title": "Herons"}, {"title": "Herons, page 2 of our long and winding story"}, False),
        ({"title": "Herons"}, {}, False),
        ({"title": "Weir", "canonical_url": "/a"}, {"title": "Dam", "canonical_url": "/a"}, False),
        ({"title": "Weir", "language": "en"}, {"title": "Wehr", "language": "de"}, False),
        ({"title": "Weir", "language": "en"}, {"title": "Herons", "language": "en-GB"}, True),
    ],
)
def test_two_pages_make_a_picture_the_sites_unless_they_are_related(first, second, is_the_sites):
    assert site_traits(first, second) == ({CARD} if is_the_sites else set())


def test_a_suffix_of_the_whole_site_does_not_make_its_pages_related():
    pages = [
        {"title": f"{word} {word}s {word}ing | The Lower Valley Post"}
        for word in ("Weir", "Herons", "Frost")
    ]
    assert site_traits(*pages) == {CARD, trait(HOST, "suffix", "The Lower Valley Post")}


@pytest.mark.parametrize("odd", [{"title": "Accueil", "language": "fr"}, {"title": "Post"}, {}])
@pytest.mark.parametrize("place", range(3))
def test_one_odd_page_hides_no_card(odd, place):
    pages = [{"title": f"Post {word} {word}s {word}ing", "language": "en"} for word in WORDS[:2]]
    assert site_traits(*pages[:place], odd, *pages[place:]) == {CARD}


def test_a_suffix_of_ten_pages_stays_the_sites_as_others_come():
    titles = [f"{word} | Post" for word in WORDS[:10]] + WORDS[10:50]
    assert site_traits(*({"title": title, "images": ()} for title in titles))


def test_a_suffix_of_a_few_pages_is_their_own():
    titles = [f"{word} - Introduction" for word in WORDS[:3]] + WORDS[3:8]
    assert site_traits(*({"title": title, "images": ()} for title in titles)) == set()


@pytest.mark.parametrize(("count", "is_the_sites"), [(2, False), (3, True)])
def test_a_description_needs_three_pages(count, is_the_sites):
    pages = [{"title": word, "description": "News", "images": ()} for word in WORDS[:count]]
    assert bool(site_traits(*pages)) == is_the_sites


@pytest.fixture
def memories(tmp_path):
    with contextlib.ExitStack() as opened:
        paths = (tmp_path / str(number) for number in range(100))
        yield lambda: opened.enter_context(contextlib.closing(SiteMemory(next(paths), shared=True)))


def learn(memory, number, page):
    memory.learn(urls.page_id(f"https://{HOST}/{number}"), page)


def test_a_rare_default_card_is_found_and_the_samples_stay_bounded(memories):
    memory = memories()
    for number in range(3000):
        images = ["card" if number % 300 == 0 else f"own {number}"]
        learn(memory, number, sampled(number, images, title=WORDS[number % 499]))
    assert list(memory.site_traits()) == [CARD]
    assert sum(map(bool, memory.unsent(10_000).values())) <= 33 * sample.SIZE


def test_a_picture_is_given_back_when_its_other_page_goes(memories):
    memory = memories()
    for number in range(2):
        learn(memory, number, sampled(number, title=WORDS[number]))
    assert (memory.is_the_sites(CARD), [*memory.changed(10)]) == (True, [CARD.encode()])
    memory.corrected(memory.changed(10))
    learn(memory, 1, dict.fromkeys(sampled(1, title="Any")))
    assert (memory.is_the_sites(CARD), [*memory.changed(10)]) == (False, [CARD.encode()])


@pytest.mark.parametrize("seed", range(5))
def test_three_workers_and_a_new_disk_end_with_the_sample_of_one(memories, monkeypatch, seed):
    monkeypatch.setattr(sample, "SIZE", 3)
    chance, topic = random.Random(seed), []
    pages = {
        number: sampled(number, chance.sample("abcdefgh", chance.randrange(2)), title=WORDS[number])
        for number in range(60)
    }
    alone, workers, read = memories(), [memories() for _ in range(3)], [0, 0, 0]
    for number, page in pages.items():
        learn(alone, number, page)

    def send(at):
        topic.extend((lines := workers[at].unsent(100)).items())
        workers[at].sent(lines)

    def receive(at):
        workers[at].apply(topic[read[at] :], b"")
        read[at] = len(topic)

    for number in chance.sample(list(pages), len(pages)):
        learn(workers[number % 3], number, pages[number])
        chance.choice([send, receive])(chance.randrange(3))
    for step in (send, receive):
        for at in range(3):
            step(at)
    compacted = [(key, line) for key, line in dict(topic).items() if line]
    (new_disk := memories()).apply(compacted, b"")
    assert list(alone.site_traits())
    for memory in (*workers, new_disk):
        assert list(memory.site_traits()) == list(alone.site_traits())
    assert len(compacted) < len(pages)
