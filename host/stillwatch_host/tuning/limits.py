"""Grid search for `least_size` and `least_duration`."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

from stillwatch.settings.rules import Rules
from stillwatch_host.tuning.logged import LoggedEvent
from stillwatch_host.tuning.trial import Trial

# Round numbers, about a fifth apart, from 0.01% of the frame to 25%.
_STEPS = (1, 1.2, 1.5, 1.8, 2.2, 2.7, 3.3, 3.9, 4.7, 5.6, 6.8, 8.2)
SIZES = [size for power in range(-4, 0) for step in _STEPS if (size := round(step * 10**power, 6)) <= 0.25]
DURATIONS = (0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)
_ACTIVE_SET_STEP = 20

Tightened = tuple[Rules, list[LoggedEvent]]


def tighten(rules: Rules, real: Sequence[LoggedEvent], false: Sequence[LoggedEvent]) -> Tightened:
    """The lowest limits that drop the most false events and no real one, and the false events that remain.

    `rules` must keep every real event. Raising a limit never brings an event back, so the best limits lie on the Pareto
    front of those that keep every real event.
    """
    sizes = [rules.least_size, *(size for size in SIZES if size > rules.least_size)]
    durations = [rules.least_duration, *(each for each in DURATIONS if each > rules.least_duration)]

    @cache
    def trial(size: float, duration: float) -> Trial:
        return Trial(rules.model_copy(update={"least_size": size, "least_duration": duration}))

    @cache
    def dropped(size: float, duration: float) -> list[LoggedEvent]:
        keeps = trial(size, duration).keeps
        return [event for event in false if not keeps(event)]

    def drops_all(events: list[LoggedEvent], size: float, duration: float) -> bool:
        return not any(map(trial(size, duration).keeps, events))

    def lowest_equivalent(size: float, duration: float) -> tuple[float, float]:
        events = dropped(size, duration)
        duration = _first(durations[: durations.index(duration) + 1], lambda each: drops_all(events, size, each))
        return _first(sizes[: sizes.index(size) + 1], lambda each: drops_all(events, each, duration)), duration

    # Constraint generation: search with the smallest and shortest real events, then add any that the result drops.
    active_set = [
        event
        for measure in (lambda event: event.size, lambda event: event.length_ms)
        for event in sorted(real, key=measure)[:_ACTIVE_SET_STEP]
    ]

    def keeps_active_set(size: float, duration: float) -> bool:
        return all(map(trial(size, duration).keeps, active_set))

    while True:
        best = max(_pareto_front(sizes, durations, keeps_active_set), key=lambda limits: len(dropped(*limits)))
        chosen = trial(*lowest_equivalent(*best))
        if not (lost := [event for event in real if not chosen.keeps(event)]):
            gone = set(dropped(*best))
            return chosen.rules, [event for event in false if event not in gone]
        active_set += lost[:_ACTIVE_SET_STEP]


def _first(values: list[float], holds: Callable[[float], bool]) -> float:
    """Binary search for the first value that satisfies a monotonic predicate, which the last value must."""
    return values[bisect_left(values[:-1], True, key=holds)]


def _pareto_front(
    sizes: list[float], durations: list[float], allowed: Callable[[float, float], bool]
) -> list[tuple[float, float]]:
    """The allowed limits of which neither can be raised."""
    largest = {}
    remaining = list(sizes)
    for duration in durations:
        while remaining and not allowed(remaining[-1], duration):
            remaining.pop()
        if remaining:
            largest[remaining[-1]] = duration
    return list(largest.items())
