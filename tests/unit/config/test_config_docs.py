import shlex

import pytest

from pagecover.config import reference
from tests.support import manual


def test_the_reference_matches_the_model():
    page = manual.page("configuration.md")
    assert reference.rewritten(page) == page, "run `make schemas`"


def test_every_option_says_what_it_means():
    rows = reference.rewritten("").splitlines()
    assert not [row for row in rows if row.endswith("|  |") and "[block]" not in row]


@pytest.mark.parametrize(
    "name", ["configuration.md", "recrawl.md", "from-norconex.md", "operating.md", "kafka.md"]
)
def test_the_example_files_load(load, name):
    examples = manual.examples(name, "yaml|xml")
    assert examples
    assert all(load(example).model_fields_set for example in examples)


def test_the_example_variables_load(load):
    (example,) = manual.examples("configuration.md", "sh")
    config = load(**dict(word.split("=", 1) for word in shlex.split(example)))
    assert (config.kafka.app_id, len(config.kafka.brokers)) == ("previews", 2)
    assert config.recrawl.min_frequencies[0].value == "daily"
