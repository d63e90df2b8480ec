from pathlib import Path

import pytest

from pagecover.errors import NewerFormat
from pagecover.record import FORMAT, Validators, digest, from_row, retry_in, to_row
from pagecover.record.dictionary import DICTIONARY
from pagecover.record.rows import peek

SAMPLES = Path(__file__).with_name("records")


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_row_of_every_format_opens_whole(number):
    row = (SAMPLES / f"format-{number}.bin").read_bytes()
    record = from_row(row)
    assert row[0] == number
    assert (record.visit.fetched_ms, record.page.fields["title"]) == (1_710_072_000_000, "Story")
    assert record.image.stored.image.renditions[0].key.startswith("pagecover/")
    assert from_row(to_row(record)) == record


def test_a_row_of_this_format_loses_nothing():
    row = (SAMPLES / f"format-{FORMAT}.bin").read_bytes()
    assert peek(to_row(record := from_row(row))) == peek(row)
    assert (retry_in(row), record.retry.failures[0].detail) == (record.retry, "status 503")


def test_the_dictionary_that_stored_rows_need_is_unchanged():
    assert digest(DICTIONARY) == "Uno/E6sMWAeRsMeg"


def test_a_row_of_a_newer_format_is_refused():
    with pytest.raises(NewerFormat, match="upgrade pagecover"):
        from_row(bytes([FORMAT + 1]) + b"anything")


def test_stored_hashes_stay_comparable():
    assert digest("200", b"<title>One") == "sZNYbZEsaUmktmAb"
    assert digest("ab", "c") != digest("a", "bc")


@pytest.mark.parametrize("etag", ["a\r\nX-Evil: 1", "é", "x" * 2000, ""])
def test_a_validator_that_cannot_be_sent_back_is_left_out(etag):
    assert Validators.of({"etag": etag}).conditions() == {}
