from math import inf
from types import SimpleNamespace
from typing import NamedTuple

from stillwatch_host.replay import timed_messages
from stillwatch_host.replay.player import Player
from stillwatch_host.store import EventFilter


class Sent(NamedTuple):
    subtopic: str
    payload: bytes
    qos: int
    at: float


def play(store, speed=1, longest_wait=inf, progress=bool, **where):
    """What a replay publishes, on a clock that only its waits advance."""
    sent, clock = [], SimpleNamespace(now=0.0)

    def publish(topic, payload, qos, retain):
        assert not retain
        sent.append(Sent(topic.split("/", 2)[2], payload, qos, clock.now))
        return True

    def sleep(seconds):
        clock.now += seconds + 1e-9

    player = Player(
        SimpleNamespace(publish=publish, flush=lambda _: True), "again", clock=lambda: clock.now, sleep=sleep
    )
    player.play(timed_messages(store, store.events.each(EventFilter(**where))), speed, longest_wait, progress)
    return sent
