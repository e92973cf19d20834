"""Random visitors and nuisances from the simulated camera, to be laid over real footage."""

import math

import numpy as np

from stillwatch import simulation as sim


def _between(random, low, high):
    """Log-uniform."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _colour(random):
    return tuple(int(value) for value in (random.uniform(10, 240) + random.normal(0, 25, 3)).clip(0, 255))


def _route(random, start, size, speed, seconds):
    """It may be there from the first frame, comes in at a side or from behind something, and may pause and turn."""
    x, y = random.uniform(0.1, 0.9), random.uniform(min(0.2 + size, 0.95), 1.0) + max(size - 1, 0) / 2
    heading, entrance = random.choice([0, math.pi]) + random.normal(0, 0.4), random.random()
    route = [(-1, x, y, 1)] if entrance < 0.25 else []
    if entrance > 0.45:
        x = -0.6 * size if math.cos(heading) > 0 else 1 + 0.6 * size
    time, scale = start, 1.0
    while time < seconds:
        route.append((time, x, y, scale))
        leg, pace = random.uniform(1.5, 4), speed * size * (len(route) < 3 or random.random() < 0.7)
        x, y = x + 0.75 * pace * leg * math.cos(heading), y + 0.6 * pace * leg * math.sin(heading)
        time, scale = time + leg, scale * math.exp(0.3 * pace * leg * math.sin(heading))
        heading += random.normal(0, 0.5)
    return [*route, (time, x, y, scale)]


def _fidgeting(random, start, size, seconds):
    """It is there from the first frame, and from `start` on shifts about within its own length."""
    x, y = random.uniform(0.1, 0.9), random.uniform(min(0.2 + size, 0.95), 1.0)
    route, time = [(-1, x, y)], random.choice([0, start])
    while time < seconds:
        route.append((time, x, y))
        x, y = x + random.normal(0, 0.25 * size), y + random.normal(0, 0.08 * size)
        time += random.uniform(0.7, 2.5)
    return [*route, (time, x, y)]


def visitor(random, start, seconds):
    shadow, kind = random.choice([0, 0, 0.25, 0.5]), random.random()
    if kind < 0.08:
        route = sim.standing(-1, math.inf, x=random.uniform(0.2, 0.8))
        return sim.Walker(route, size=_between(random, 0.3, 0.8), coat=_colour(random), waves=(start, start + 4))
    if kind < 0.2:
        size = _between(random, 0.05, 0.3)
        return sim.Animal(_fidgeting(random, start, size, seconds), size=size, fur=_colour(random))
    if kind < 0.6:
        size = _between(random, 0.07, 0.7) if random.random() < 0.9 else _between(random, 1, 4)
        route = _route(random, start, size, _between(random, 0.15, 3), seconds)
        return sim.Walker(route, size=size, coat=_colour(random), trousers=_colour(random), shadow=shadow)
    if kind < 0.8:
        size = _between(random, 0.03, 0.3)
        route = _route(random, start, size, _between(random, 0.3, 9), seconds)
        return sim.Animal(route, size=size, fur=_colour(random), shadow=shadow)
    size = _between(random, 0.035, 0.45)
    return sim.Car(
        _route(random, start, size, _between(random, 0.7, 10), seconds), size=size, paint=_colour(random), shadow=shadow
    )


def nuisance(random, start, seconds, kind=None):
    """One of this `kind`, or of any."""

    def between(low, high):
        return _between(random, low, high)

    def flash(kind, **arguments):
        """It comes on, goes off, or both."""
        span = [(start, math.inf), (-9, start), (start, start + random.uniform(2, 7))][random.integers(3)]
        return kind(*span, fade=random.choice([0, 0.1, 0.3, 1]), **arguments)

    if kind is sim.Screen:
        return _screen(random, start)
    place, since = tuple(random.uniform(0.1, 0.9, 2)), random.choice([-9, start, start])
    makers = [
        (1, lambda: flash(sim.Exposure, gain=between(0.5, 1.8))),
        (2, lambda: flash(sim.Lamp, gain=between(1.4, 4), at=place, radius=between(0.08, 0.6))),
        (
            2,
            lambda: flash(
                sim.Floodlight, gain=between(1.5, 5), at=place, radius=between(0.2, 0.8), patch=between(0.03, 0.2)
            ),
        ),
        (1, lambda: flash(sim.Infrared)),
        (1, lambda: sim.Cloud(since, shade=between(0.25, 0.6))),
        (1, lambda: sim.Dusk(since, gain=between(0.2, 0.5), noise=between(3, 12))),
        (1.5, lambda: sim.PassingShadow(start, shade=between(0.2, 0.55), seconds=between(2, 8), y=place[1])),
        (
            4,
            lambda: sim.Beam(
                start,
                gain=between(1.5, 4),
                seconds=between(2, 7),
                y=place[1],
                radius=between(0.08, 0.35),
                edge=between(1, 20),
            ),
        ),
        (1.5, lambda: sim.Rain(since, drops=round(between(15, 150)))),
        (
            1,
            lambda: sim.Snow(
                since,
                flakes=round(between(10, 60)),
                size=between(0.015, 0.04),
                speed=between(0.2, 1),
                wind=random.normal(0, 0.2),
            ),
        ),
        (1.5, lambda: sim.Insects(since, count=random.integers(1, 6), size=between(0.012, 0.04))),
        (
            4,
            lambda: sim.Moth(
                start,
                size=between(0.012, 0.06),
                speed=between(0.5, 2),
                seconds=between(0.5, 1.3),
                period=between(1.5, 4),
            ),
        ),
        (
            3,
            lambda: sim.Web(
                since,
                fade=between(0.3, 4),
                x=place[0],
                lean=random.normal(0, 0.3),
                reach=between(0.01, 0.08),
                thickness=between(0.005, 0.02),
                opacity=between(0.3, 0.8),
                pace=between(0.15, 0.8),
                level=random.random() < 0.25,
            ),
        ),
        (
            1,
            lambda: sim.Tarpaulin(
                -9,
                width=between(0.1, 0.4),
                reach=between(0.01, 0.06),
                brightness=between(50, 200),
                pace=between(0.2, 1),
            ),
        ),
        (1.5, lambda: sim.Shake(start, start + random.uniform(2, seconds), reach=between(0.005, 0.03))),
        (0.5, lambda: sim.FocusHunting(start, blur=between(0.005, 0.02), seconds=between(1, 4))),
        (0.3, lambda: sim.MainsFlicker(since, depth_of_bands=between(0.04, 0.15))),
        (0.5, lambda: sim.KeyframePulse(since, size=between(1, 4), seconds=between(1, 4))),
        (1, lambda: sim.PacketLoss(start, start + between(0.5, 3), y=place[1])),
        (0.7, lambda: sim.Clock(-9, size=between(0.03, 0.08))),
    ]
    odds = np.array([odds for odds, _ in makers])
    while True:
        element = makers[random.choice(len(makers), p=odds / odds.sum())][1]()
        if kind is None or isinstance(element, kind):
            return element


def _screen(random, start):
    corner = random.uniform(0, 0.8, 2)
    box = *corner, *(corner + _between(random, 0.05, 0.35) * random.uniform(0.7, 1.3, 2))
    return sim.Screen(
        random.choice([-9, start]), box=box, cells=round(_between(random, 1, 30)), rate=_between(random, 1, 60)
    )
