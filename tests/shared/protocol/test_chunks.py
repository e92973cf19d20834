"""Large records in chunks."""

from itertools import chain, zip_longest
from random import Random

import pytest

from stillwatch.errors import MessageError
from stillwatch.protocol import chunks
from stillwatch.protocol.chunks import Reassembler, split
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.protocol.wire import MAX_PAYLOAD

ONE, OTHER = Random(1).randbytes(300_000), Random(2).randbytes(200_000)


def join(messages):
    reassembler = Reassembler()
    return [record for message in messages if (record := reassembler.add("porch/record", message))]


@pytest.mark.parametrize("size", [1, MAX_PAYLOAD, MAX_PAYLOAD + 1, 2 * chunks.CHUNK_SIZE, RECORD_LIMIT])
def test_any_record_fits_and_comes_back(size):
    record = Random(size).randbytes(size)
    assert max(map(len, split(record))) <= MAX_PAYLOAD
    assert join(split(record)) == [record]


def test_records_may_be_interleaved():
    assert join(filter(None, chain(*zip_longest(split(ONE), split(OTHER))))) == [OTHER, ONE]


def test_a_record_that_misses_a_chunk_comes_when_it_is_sent_again():
    first, _, *rest = split(ONE)
    assert join([first, *rest]) == []
    assert join([first, *rest, first, *split(ONE)]) == [ONE]


def test_a_damaged_chunk_is_refused():
    *most, last = split(ONE)
    with pytest.raises(MessageError, match="digest"):
        join([*most, last[:-1] + b"?"])


def test_unfinished_records_give_way_to_newer_ones(monkeypatch):
    monkeypatch.setattr(chunks, "MAX_PARTIAL_BYTES", len(ONE))
    *most, last = split(ONE)
    assert join([*most, *split(OTHER), last]) == [OTHER]
