"""A trial takes short cuts, and must still agree with the camera's rule code run on every sighting."""

from collections import Counter
from random import Random

from stillwatch.events.rules import find_events
from stillwatch.events.types import Sighting
from stillwatch.settings.rules import Line, Rules, Zone
from stillwatch_host.store.tracks import Tracks, pack
from stillwatch_host.tuning.firings import Visit
from stillwatch_host.tuning.logged import LoggedEvent
from stillwatch_host.tuning.trial import Trial


def wanderers(chance):
    """Up to three objects that drift, flicker, change size, vanish for a while and may leave the frame."""
    sightings, interval = [], chance.choice([33, 67, 200, 700])
    for track in range(chance.randint(1, 3)):
        x, y, size, ms = chance.random(), chance.random(), 10 ** chance.uniform(-3.5, -1), chance.randint(-2000, 500)
        half, moves_from = chance.uniform(0.005, 0.2), ms + chance.choice([0, 0, 1500, 10**6])
        for _ in range(chance.randint(1, 70)):
            x, y = (min(max(place + chance.gauss(0, 0.04), -0.5), 1.5) for place in (x, y))
            ms += interval if chance.random() < 0.95 else chance.choice([1000, 1001, 2500])
            box = x - half, y - half, x + half, y + half
            sightings.append(Sighting(ms, track, *box, size * chance.uniform(0.5, 2), ms >= moves_from))
    return sorted(sightings)


def any_rules(chance):
    zones = [
        Zone(
            name=f"zone-{number}",
            kind=chance.choice(["watch", "ignore"]),
            points=[(round(chance.random(), 2), round(chance.random(), 2)) for _ in range(chance.randint(3, 7))],
            least_size=chance.choice([None, None, 0.0002, 0.01]),
        )
        for number in range(chance.choice([0, 1, 1, 3]))
    ]
    size, duration = chance.choice([0, 0.0005, 0.005, 0.03]), chance.choice([0, 0.067, 0.4, 1, 1.001, 3])
    ends = [[(chance.random(), 0), (chance.random(), 1)], [(0, chance.random()), (0.8, chance.random())]]
    lines = [Line(name=f"line-{number}", points=ends[number]) for number in range(chance.choice([0, 1, 2]))]
    return Rules(least_size=size, least_duration=duration, zones=zones, lines=lines, quiet_time=120)


def test_a_trial_agrees_with_the_rules_on_random_tracks():
    chance, verdicts = Random(1), Counter()
    logs = [
        Tracks("id", "porch", 0, chance.choice([1, 1, 2]), None, False, None, True, [pack(wanderers(chance))])
        for _ in range(120)
    ]
    for _ in range(40):
        trial = Trial(any_rules(chance))
        for tracks in logs:
            made = bool(find_events(tracks, trial.rules, continues_at=tracks.continues_at))
            assert trial.keeps(LoggedEvent(tracks)) == made, (trial.rules, list(tracks))
            verdicts[made] += 1
    assert min(verdicts[True], verdicts[False]) > 1000


def test_splits_crossings_and_loitering_agree_with_the_rules_on_random_tracks():
    chance, found = Random(2), Counter()
    logs = [Tracks("id", "porch", 0, 1, None, False, None, True, [pack(wanderers(chance))]) for _ in range(60)]
    for _ in range(30):
        rules = any_rules(chance)
        zones = [zone.model_copy(update={"loiter_time": 1 if zone.kind == "watch" else None}) for zone in rules.zones]
        rules = rules.model_copy(update={"quiet_time": chance.choice([0.5, 2, 5]), "zones": tuple(zones)})
        for tracks in logs:
            events, visit = find_events(tracks, rules), Visit([LoggedEvent(tracks)])
            crossings = sorted((c.line, c.direction, c.object, c.time, c.box) for e in events for c in e.crossings)
            loitering = sorted((each.zone, each.object, each.time) for e in events for each in e.loitering)
            assert Trial(rules).splits(LoggedEvent(tracks)) == (len(events) > 1)
            assert sorted(each[1:] for each in visit.crossings(rules)) == crossings
            assert sorted(each[1:4] for each in visit.loitering(rules)) == loitering
            found.update(split=len(events) > 1, crossings=len(crossings), loitering=len(loitering))
    assert min(found.values()) > 20, found
