"""A long, made-up log of visitors, a restless bush and passing insects, written straight into a store."""

import time
from itertools import groupby
from random import Random

from sqlalchemy import insert

from stillwatch.events.types import Sighting
from stillwatch.settings.rules import Rules
from stillwatch_host.store import footprints, schema
from stillwatch_host.store.tracks import pack

RATE = 15
SHAPES = 400  # distinct sets of tracks, which the events take at random


def track(chance, seconds, start, end, side, wobble):
    frames = int(seconds * RATE)
    for frame in range(frames):
        x, y = (a + (b - a) * frame / frames + chance.uniform(-wobble, wobble) for a, b in zip(start, end, strict=True))
        size = side * side * chance.uniform(1.0, 1.6)
        yield Sighting(frame * 1000 // RATE, 1, x - side / 2, y - side, x + side / 2, y + side, size, frame > 2)


def shape(chance):
    """What a person would mark it, and its sightings: ten seconds of them on average."""
    kind, between = chance.random(), chance.uniform
    if kind < 0.6:
        ends = (0.1, between(0.55, 0.8)), (0.9, between(0.55, 0.8))
        return "real", list(track(chance, between(3, 22), *ends, between(0.05, 0.15), 0.003))
    if kind < 0.85:
        return "false", list(track(chance, between(2, 18), (0.8, 0.2), (0.8, 0.2), between(0.03, 0.08), 0.02))
    ends = [(between(0.1, 0.9), between(0.1, 0.9)) for _ in range(2)]
    return "false", list(track(chance, between(0.6, 1.5), *ends, between(0.025, 0.04), 0.01))


def log_tracked_events(store, camera, count, *, marked, days=7, seed=1):
    """Events with all their tracks, in pieces of a second as a camera sends them. `marked` is a share of them."""
    chance, now, shapes = Random(seed), time.time(), []
    for verdict, seen in (shape(chance) for _ in range(SHAPES)):
        pieces = [pack(piece) for _, piece in groupby(seen, lambda sighting: sighting.ms // 1000)]
        columns = {"duration": seen[-1].ms / 1000, "sighting_count": len(seen), "boxes": [seen[0].box]}
        columns["footprint"] = footprints.widen(None, [sighting.box for sighting in seen])
        shapes.append((verdict, columns, pieces))
    with store.database.writing() as connection:
        rules = connection.scalar(
            insert(schema.rules).returning(schema.rules.c.key), {"json": Rules().model_dump_json()}
        )
        key = connection.exec_driver_sql("SELECT coalesce(max(key), 0) FROM events").scalar()
        for first in range(0, count, 1000):
            events, rows = [], []
            for number in range(first, min(first + 1000, count)):
                verdict, columns, pieces = chance.choice(shapes)
                key, started = key + 1, now - days * 86_400 * (1 - number / count)
                identity = {"key": key, "id": f"tracked-{key}", "camera": camera, "epoch": "tracked", "rules": rules}
                mark = verdict if chance.random() < marked else None
                events.append(
                    identity | columns | {"received": now, "started": started, "ending": "quiet", "mark": mark}
                )
                rows += [(key, index * RATE, piece) for index, piece in enumerate(pieces)]
            connection.execute(insert(schema.events), events)
            connection.exec_driver_sql("INSERT INTO sightings (event, earlier, packed) VALUES (?, ?, ?)", rows)
