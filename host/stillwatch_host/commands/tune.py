"""`stillwatch tune`"""

import json
from datetime import datetime
from typing import Annotated

import typer
from pydantic import JsonValue

from stillwatch.errors import TuningError
from stillwatch.protocol.commands import Reply, Set, SimpleCommand
from stillwatch.settings.broker import PREFIX
from stillwatch.settings.rules import Rules
from stillwatch.system.text import printable
from stillwatch_host.commands import broker_options as at
from stillwatch_host.commands.options import DEFAULT_DATA, Data, Since
from stillwatch_host.quantities import parse_time
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.tuning import Dropped, Suggestion, rules_in, suggest

MAX_LISTED = 10


def tune(
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if several have marked events.")] = None,
    since: Since = None,
    apply: Annotated[bool, typer.Option("--apply", help="Send the rules to the camera.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    data: Data = DEFAULT_DATA,
    broker: at.Broker = None,
    password_file: at.PasswordFile = None,
    ca: at.Ca = None,
    certificate: at.Certificate = None,
    key: at.Key = None,
    prefix: at.Prefix = PREFIX,
) -> None:
    """Find the least strict rules that drop the most events marked false and keep every one marked real."""
    with Store(data) as store:
        name = camera.strip().lower() if camera else _the_marked_camera(store)
        where = EventFilter(camera=name, since=parse_time(since, datetime.now()) if since else None)
        if not apply:
            current = _saved_rules(store, name)
            found = suggest(store, where, current)
        else:
            from stillwatch_host.recorder import Commands

            settings = at.broker_settings(data, broker, password_file, ca, certificate, key)
            with Commands.connect(settings, prefix) as commands:
                # The camera is asked, since saved rules may be stale, and applying them would undo a newer zone.
                current = rules_in(name, _require_ok(name, commands.ask(name, SimpleCommand(command="get"))).settings)
                found = suggest(store, where, current)
                if found.changes:
                    _require_ok(name, commands.ask(name, Set(settings=_differences(current, found.rules))))
    if as_json:
        print(json.dumps(_as_json(name, found) | {"applied": apply and bool(found.changes)}))
    else:
        _explain(name, found, apply)


def _the_marked_camera(store: Store) -> str:
    names = sorted({event.camera for event in store.events.each(EventFilter(mark="false"))})
    if not names:
        raise TuningError("No event is marked false, so there is nothing to drop. Mark a few in the dashboard.")
    if len(names) > 1:
        raise TuningError(f"Several cameras have events marked false; choose with --camera: {', '.join(names)}")
    return names[0]


def _saved_rules(store: Store, name: str) -> Rules:
    """What the camera last said, or else the rules of its latest event."""
    if saved := next((each.settings for each in store.cameras.all() if each.name == name), None):
        return rules_in(name, saved["settings"])
    if (latest := next(store.tracks.each(EventFilter(camera=name)), None)) and latest.rules:
        return latest.rules
    raise TuningError(f"No tracks are recorded from a camera called {name!r}; `stillwatch events` shows the names.")


def _require_ok(name: str, reply: Reply) -> Reply:
    if not reply.ok:
        raise TuningError(f"{name} refused: {printable(reply.error or '')}")
    return reply


def _differences(current: Rules, rules: Rules) -> dict[str, JsonValue]:
    before = current.model_dump(mode="json")
    return {key: value for key, value in rules.model_dump(mode="json").items() if value != before[key]}


def _as_json(name: str, found: Suggestion) -> dict[str, object]:
    effect = found.effect
    return {
        "camera": name,
        "changes": found.changes,
        "rules": found.rules.model_dump(mode="json"),
        "judged": {"all": effect.judged, "real": effect.real, "false": effect.false},
        "unknown": effect.unknown,
        "dropped": [{"id": event.id, "mark": event.mark} for event in effect.dropped],
        "already_dropped": [{"id": event.id, "mark": event.mark} for event in effect.already_dropped],
        "split": [{"id": event.id, "mark": event.mark} for event in effect.split],
    }


def _explain(name: str, found: Suggestion, applied: bool) -> None:
    effect = found.effect
    lost = [event for event in effect.already_dropped if event.mark == "real"]
    if not found.changes:
        print(f"No stricter rules for {name} drop more of the false events and still keep every real one.")
        _list("Marked real, and lost by the current rules", lost)
        return
    marks = [event.mark for event in effect.dropped]
    print(f"For {name}:", *found.changes, sep="\n  ")
    print(f"\nOf {effect.judged:,} logged events, that would have")
    print(f"  dropped {marks.count('false'):,} of the {effect.false:,} marked false")
    print(f"  kept {effect.real - len(lost):,} of the {effect.real:,} marked real")
    print(f"  dropped {marks.count(None):,} of the {effect.judged - effect.real - effect.false:,} unmarked")
    if effect.split:
        print(f"  split {len(effect.split):,} into several events")
    if effect.already_dropped:
        print(f"The current rules already drop {len(effect.already_dropped):,} more.")
    if effect.unknown:
        print(f"Not judged, as they are open or lack their tracks: {effect.unknown:,}")
    _list("Marked real, and lost by the current rules too", lost)
    _list("Unmarked and dropped, worth a look", [event for event in effect.dropped if event.mark is None])
    print(f"\n{name} confirmed the new rules." if applied else "\nNothing is changed. Add --apply to send them.")


def _list(heading: str, events: list[Dropped]) -> None:
    if events:
        print(f"\n{heading}{f' (the newest {MAX_LISTED})' if len(events) > MAX_LISTED else ''}:")
    for event in events[:MAX_LISTED]:
        print(f"  {datetime.fromtimestamp(event.started):%Y-%m-%d %H:%M:%S}  {event.id}")
