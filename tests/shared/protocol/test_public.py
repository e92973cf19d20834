"""Whatever is derived from a record fits a broker that takes 128 KiB."""

from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from stillwatch import Frame, Sighting, TrackedObject
from stillwatch.events.rules import find_events
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.protocol.messages import EventMessage
from stillwatch.protocol.public import public_messages
from stillwatch.protocol.records import ChangePictureHeader, Record, SnapshotHeader
from stillwatch.protocol.wire import MAX_PAYLOAD
from stillwatch.settings.rules import Rules

NOW = datetime(2027, 1, 1, tzinfo=UTC)
STAMP = {"epoch": "e", "number": 1, "boot": "b", "uptime": 1, "time": NOW, "event": "e-1", "offset": 0}


@pytest.mark.parametrize(
    "header", [SnapshotHeader(**STAMP, role="best"), ChangePictureHeader(**STAMP, index=0, role="after")]
)
def test_a_large_picture_is_shrunk_in_the_same_way_live_and_replayed(header):
    noise = encode_jpeg(Frame.from_grey(np.random.default_rng(0).integers(0, 255, (720, 1280), np.uint8), 0))

    [replayed] = public_messages(Record(header, noise), "porch", replay=True)

    assert len(noise) > MAX_PAYLOAD >= len(replayed.payload)
    assert Image.open(BytesIO(replayed.payload)).format == "JPEG"
    assert public_messages(Record(header, replayed.payload), "porch") == [replayed]


@pytest.mark.parametrize("zone_count", [0, 7, 32])
def test_an_event_with_a_crowd_in_many_zones_keeps_its_latest_objects(zone_count):
    box, zones = (0.1234, 0.1234, 0.5678, 0.5678), tuple(f"{number:040}" for number in range(zone_count))
    [event] = find_events([Sighting(0, 1, *box, 0.1, True)], Rules(least_duration=0))
    crowd = tuple(TrackedObject(10**7 + id, box, zones, 123.456, 123.456, 123.456) for id in range(1000))

    message = EventMessage.of(replace(event, objects=crowd, zones=zones, boxes=(box,) * 100), "e-1", "porch", NOW)

    assert len(message.encode()) <= MAX_PAYLOAD
    assert message.objects[-1].id == crowd[-1].id
