"""Whatever arrives is either a valid message or one MessageError."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillwatch.errors import MessageError, NewerMessageError
from stillwatch.protocol.commands import Reply, decode_command
from stillwatch.protocol.messages import EventMessage, Status
from stillwatch.protocol.records import CLIP_PIECE, RECORD_LIMIT, Record
from stillwatch.protocol.topics import Subtopic, Topics, split_topic

WHEN = {"boot": "b", "uptime": 12.5, "time": "1970-01-01T00:00:12Z"}
EVENT = {"id": "e-1", "camera": "porch", "phase": "start", "started": "2027-01-02T03:04:05+01:00", "duration": 0}
HEADER = {"epoch": "e", "number": 1, **WHEN}
MASK = HEADER | {"kind": "mask", "event": "e-1", "offset": 0}
CLIP = HEADER | {"kind": "clip", "event": "e-1", "offset": -3, "position": 0, "total": 4, "sha256": "0" * 64}
SAMPLES = {
    "event": (EventMessage.decode, EVENT),
    "status": (Status.decode, {"camera": "porch", "epoch": "e", "held": [], **WHEN}),
    "set": (decode_command, {"id": "1", "command": "set", "settings": {"sensitivity": 1}}),
    "resend": (decode_command, {"id": "1", "command": "resend", "epoch": "e", "lane": "clips", "first": 1, "last": 2}),
    "reply": (Reply.decode, {"id": "1", "ok": True, "through": 2, "missing": [[1, 2]]}),
    "record": (
        Record.decode,
        HEADER | {"kind": "event", "event": EVENT, "sightings": [[-5, 1, 0, 0, 1, 1, 0.1 + 0.2, True]]},
    ),
}
each_sample = pytest.mark.parametrize(("decode", "sample"), SAMPLES.values(), ids=SAMPLES)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


def encoded(fields, body=b""):
    return json.dumps(fields).encode() + b"\n" + body


@each_sample
def test_a_message_survives_the_round_trip_and_unknown_fields_are_ignored(decode, sample):
    message = decode(encoded(sample))

    assert decode(message.encode()) == message == decode(encoded(sample | {"later": [1]}))


@each_sample
def test_a_newer_version_is_told_from_a_malformed_message(decode, sample):
    for newer in (sample | {"v": 2}, {"v": 2, "kind": "sound"}):
        with pytest.raises(NewerMessageError):
            decode(encoded(newer))


@each_sample
def test_size_and_nesting_are_limited(decode, sample):
    with pytest.raises(MessageError, match="the limit is"):
        decode(b" " * RECORD_LIMIT + encoded(sample))
    with pytest.raises(MessageError, match="recursion"):
        decode(b'{"later": ' + b"[" * 5000 + b"]" * 5000 + b"}")


@each_sample
@settings(max_examples=60)
@given(data=st.data(), value=json_values, noise=st.binary(max_size=4))
def test_a_damaged_message_is_refused_in_one_line_or_is_valid(decode, sample, data, value, noise):
    whole = encoded(sample)
    place = data.draw(st.integers(0, len(whole)))
    wrong_value = encoded(sample | {data.draw(st.sampled_from(sorted(sample))): value})

    for payload in (wrong_value, whole[:place] + noise + whole[place + 1 :], whole[:place]):
        refusal = ""
        try:
            decode(decode(payload).encode())
        except MessageError as error:
            refusal = str(error)
        assert refusal.isprintable()
        assert len(refusal) <= 300


@pytest.mark.parametrize(
    "change",
    [
        {"id": "../x"},
        {"camera": "a\n"},
        {"started": "2027-01-02T03:04:05"},
        {"started": "0001-01-01T00:00:00+05:00"},
        {"duration": float("nan")},
        {"boxes": [[0, 0, 1, 2]]},
    ],
    ids=str,
)
def test_an_event_with_an_unsafe_or_absurd_field_is_refused(change):
    with pytest.raises(MessageError, match=next(iter(change))):
        EventMessage.decode(encoded(EVENT | change))


@pytest.mark.parametrize(
    ("header", "body", "words"),
    [
        (MASK, b"<svg>", "not a picture"),
        (MASK | {"lane": "clips"}, b"\x89PNG\r\n\x1a\n", "lane"),
        (CLIP, b"12345", "does not fit"),
        (CLIP | {"total": 10**6}, bytes(CLIP_PIECE + 1), "the limit is"),
    ],
    ids=["false picture", "wrong lane", "piece past the end", "piece too large"],
)
def test_a_record_whose_body_does_not_match_its_header_is_refused(header, body, words):
    with pytest.raises(MessageError, match=words):
        Record.decode(encoded(header, body))


def test_a_body_may_hold_newlines():
    assert Record.decode(encoded(CLIP, b"\n\n\0\n")).body == b"\n\n\0\n"


def test_a_topic_splits_into_camera_and_leaf_under_any_prefix():
    assert split_topic("a/b", Topics("a/b", "porch")[Subtopic.PREVIEW_MASK]) == ("porch", "preview/mask")
