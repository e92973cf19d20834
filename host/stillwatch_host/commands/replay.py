"""`stillwatch replay`"""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from typing import Annotated

import rich.progress
import typer
from rich.console import Console

from stillwatch.errors import SettingsError
from stillwatch.protocol.topics import REPLAY_PREFIX
from stillwatch.settings.broker import DISCOVERY_PREFIX
from stillwatch_host import replay as replaying
from stillwatch_host.commands.broker_options import Broker, Ca, Certificate, Key, PasswordFile, Prefix, broker_settings
from stillwatch_host.commands.options import DEFAULT_DATA, Data, explain_no_match, with_filter
from stillwatch_host.quantities import parse_duration
from stillwatch_host.store import EventFilter, Store

LONG_REPLAY = 120  # seconds


@with_filter
def replay(
    where: EventFilter,
    data: Data = DEFAULT_DATA,
    speed: Annotated[str, typer.Option(metavar="N", help="Times as fast as it happened, or 'max'.")] = "1",
    longest_wait: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Cut the pauses between events to this, such as 2s.")
    ] = None,
    home_assistant: Annotated[
        bool, typer.Option("--home-assistant", help="Announce a twin of each camera, to try automations on.")
    ] = False,
    discovery_prefix: Annotated[
        str, typer.Option(metavar="TOPIC", help="As set in Home Assistant's MQTT integration.")
    ] = DISCOVERY_PREFIX,
    broker: Broker = None,
    password_file: PasswordFile = None,
    ca: Ca = None,
    certificate: Certificate = None,
    key: Key = None,
    prefix: Prefix = REPLAY_PREFIX,
) -> None:
    """Publish what the cameras said again, spaced as it happened and marked as a replay."""
    factor, longest = _parse_speed(speed), math.inf if longest_wait is None else parse_duration(longest_wait)
    with Store(data) as store:
        settings = broker_settings(data, broker, password_file, ca, certificate, key)
        if (plan := replaying.plan(store, where, factor, longest)) is None:
            print(explain_no_match(store, where), file=sys.stderr)
            return
        print(*_describe(plan, prefix, home_assistant), sep="\n", file=sys.stderr)
        with _interruptible(), _progress_bar(plan) as progress:
            replaying.replay(
                store,
                plan,
                settings,
                prefix,
                home_assistant=home_assistant,
                discovery_prefix=discovery_prefix,
                progress=progress,
            )
    print(f"Replayed {_count(plan.events)}.", file=sys.stderr)


def _describe(plan: replaying.Plan, prefix: str, home_assistant: bool) -> Iterator[str]:
    first, last = (f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S}" for time in (plan.first, plan.last))
    when = f"at {first}" if first == last else f"from {first} to {last}"
    yield f"Replaying {_count(plan.events)} of {', '.join(sorted(plan.cameras))}, {when}, under {prefix}/"
    if plan.seconds >= 1:
        advice = " --speed and --longest-wait shorten that." if plan.seconds > LONG_REPLAY else ""
        yield f"It takes about {timedelta(seconds=round(plan.seconds))}.{advice}"
    if home_assistant:
        yield "In Home Assistant, see " + ", ".join(f'"{camera} (replay)"' for camera in sorted(plan.cameras))


def _count(events: int) -> str:
    return "1 event" if events == 1 else f"{events:,} events"


@contextmanager
def _progress_bar(plan: replaying.Plan) -> Iterator[Callable[[int, int], None]]:
    """Shown only on a terminal."""
    columns = rich.progress.BarColumn(), rich.progress.MofNCompleteColumn(), rich.progress.TimeElapsedColumn()
    console = Console(stderr=True)
    with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=plan.events)
        yield lambda done, total: bar.update(task, completed=done)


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
