"""`stillwatch remove`"""

from typing import Annotated

import typer

from stillwatch.settings.broker import PREFIX
from stillwatch_host.commands.broker_options import Broker, Ca, Certificate, Key, PasswordFile, Prefix, named_broker
from stillwatch_host.commands.camera_changes import require_camera, retire_name
from stillwatch_host.commands.options import DEFAULT_DATA, Data
from stillwatch_host.commands.pair import parse_name
from stillwatch_host.store import Store


def remove(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    delete_events: Annotated[
        bool, typer.Option("--delete-events", help="Also delete its events for good, even starred ones.")
    ] = False,
    data: Data = DEFAULT_DATA,
    broker: Broker = None,
    password_file: PasswordFile = None,
    ca: Ca = None,
    certificate: Certificate = None,
    key: Key = None,
    prefix: Prefix = PREFIX,
) -> None:
    """Take a camera off the dashboard, the broker and Home Assistant, and revoke its login. Its events stay."""
    name = parse_name(name)
    with Store(data) as store:
        require_camera(store, name)
        retire_name(store, name, None, named_broker(broker, password_file, ca, certificate, key), prefix)
        deleted = store.history.remove(name, keep_events=not delete_events)
    if delete_events:
        print(
            f"Removed {name}, and deleted {deleted} event{'s' * (deleted != 1)}. Its own card still holds its journal."
        )
    else:
        print(f"Removed {name}. Its events stay; to delete them too, run this again with --delete-events.")
