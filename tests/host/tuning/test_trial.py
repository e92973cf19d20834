"""A trial takes short cuts, and must still agree with the camera's rule code run on every sighting."""

from collections import Counter
from random import Random

from stillwatch.events.rules import find_events
from stillwatch.events.types import Sighting
from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.store.tracks import Tracks, pack
from stillwatch_host.tuning.trial import LoggedEvent, Trial


def wanderers(chance):
    """Up to three objects that drift, flicker, change size, vanish for a while and may leave the frame."""
    sightings, interval = [], chance.choice([33, 67, 200, 700])
    for track in range(chance.randint(1, 3)):
        x, y, size, ms = chance.random(), chance.random(), 10 ** chance.uniform(-3.5, -1), chance.randint(-2000, 500)
        half, moves_from = chance.uniform(0.005, 0.2), ms + chance.choice([0, 0, 1500, 10**6])
        for _ in range(chance.randint(1, 70)):
            x, y = (min(max(place + chance.gauss(0, 0.02), -0.5), 1.5) for place in (x, y))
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
    return Rules(least_size=size, least_duration=duration, zones=zones, quiet_time=120)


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
