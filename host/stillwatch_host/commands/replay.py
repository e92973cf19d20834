"""`stillwatch replay`"""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Annotated

import typer

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.topics import REPLAY_PREFIX
from stillwatch_host.commands.broker_options import Broker, Ca, Certificate, Key, PasswordFile, Prefix, broker_settings
from stillwatch_host.commands.options import (
    DEFAULT_DATA,
    Camera,
    Data,
    Id,
    Kind,
    Kinds,
    Mark,
    Since,
    Starred,
    Until,
    Zone,
    event_filter,
    explain_no_match,
)
from stillwatch_host.quantities import parse_duration
from stillwatch_host.replay import publish, timed_messages
from stillwatch_host.store import Store

CONNECT_SECONDS = 10


def replay(
    data: Data = DEFAULT_DATA,
    speed: Annotated[str, typer.Option(metavar="N", help="Times as fast as it happened, or 'max'.")] = "1",
    longest_wait: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Cut the pauses between events to this, such as 2s.")
    ] = None,
    camera: Camera = None,
    zone: Zone = None,
    id: Id = None,
    since: Since = None,
    until: Until = None,
    kind: Kind = Kinds.MOTION,
    mark: Mark = None,
    starred: Starred = False,
    broker: Broker = None,
    password_file: PasswordFile = None,
    ca: Ca = None,
    certificate: Certificate = None,
    key: Key = None,
    prefix: Prefix = REPLAY_PREFIX,
) -> None:
    """Publish recorded events, masks and snapshots again, spaced as they happened and marked as a replay."""
    where = event_filter(camera, zone, id, since, until, kind, mark, starred)
    factor, longest = _parse_speed(speed), math.inf if longest_wait is None else parse_duration(longest_wait)
    with Store(data) as store:
        settings = broker_settings(data, broker, password_file, ca, certificate, key)
        newest = store.events.nth_newest(where, 0)
        if newest is None:
            print(explain_no_match(store, where), file=sys.stderr)
            return
        where = replace(where, until=math.nextafter(newest.started, math.inf))  # not what is recorded meanwhile
        with MqttClient(settings) as mqtt:
            if not mqtt.wait_until_connected(CONNECT_SECONDS):
                raise BrokerError(mqtt.trouble or f"the broker at {settings.url} gives no answer; check the address")
            print(f"Replaying under {prefix}/", file=sys.stderr)
            with _interruptible():
                publish(mqtt, prefix, timed_messages(store, store.events.each(where)), factor, longest)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Both signals unwind the stack, so that motion is switched off. A background job would ignore SIGINT."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def _parse_speed(text: str) -> float:
    try:
        speed = math.inf if text.lower() == "max" else float(text.lower().removesuffix("x"))
    except ValueError:
        speed = 0
    if not speed >= 0.001:
        raise SettingsError(f"{text!r} is not a speed; write a number above 0, such as 10 or 0.5, or 'max'")
    return speed
