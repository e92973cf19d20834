from stillwatch.settings.rules import Rules
from stillwatch_host.labels.clips import crops_from_clip
from tests.host.store.visits import visit, walk
from tests.rigs.visits import write_visits


def test_an_object_that_crosses_a_line_outside_the_watch_zones_is_cropped(ingester, journal, store, tmp_path):
    rules = Rules(
        zones=[{"name": "path", "points": [[0, 0.8], [1, 0.8], [1, 1], [0, 1]]}],
        lines=[{"name": "gate", "points": [[0.5, 0], [0.5, 1]]}],
    )
    id, records = visit(journal, sightings=walk(1, 0.3), rules=rules)
    ingester.write(records)
    crops = crops_from_clip(write_visits(tmp_path / "clip.mp4"), -1, store.tracks.of(store.events.get(id)))
    assert [object for object, *_ in crops] == [1]
