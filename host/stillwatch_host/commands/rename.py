"""`stillwatch rename`"""

from typing import Annotated

import typer

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PREFIX
from stillwatch_host.commands.broker_options import Broker, Ca, Certificate, Key, PasswordFile, Prefix, named_broker
from stillwatch_host.commands.camera_changes import require_camera, retire_name
from stillwatch_host.commands.options import DEFAULT_DATA, Data
from stillwatch_host.commands.pair import parse_name
from stillwatch_host.store import Store


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="If it has events already, the two histories are joined.")],
    data: Data = DEFAULT_DATA,
    broker: Broker = None,
    password_file: PasswordFile = None,
    ca: Ca = None,
    certificate: Certificate = None,
    key: Key = None,
    prefix: Prefix = PREFIX,
) -> None:
    """Give a camera's events and login a new name, and clear the old one from the broker and Home Assistant."""
    old, new = parse_name(old), parse_name(new)
    if old == new:
        raise SettingsError(f"{old} has that name already")
    with Store(data) as store:
        require_camera(store, old)
        login_moved = retire_name(store, old, new, named_broker(broker, password_file, ca, certificate, key), prefix)
        moved = store.history.rename(old, new)
    print(f"{old} is now {new}, with {moved} event{'s' * (moved != 1)}.")
    if login_moved:
        print(f'On the camera, set both name and broker.username to "{new}", and restart it. Its password stays.')
        print("Until then it keeps its events in its journal.")
    else:
        print(f'If you have not yet, set name to "{new}" on the camera, and restart it.')
    print(f"Change any automation or notification rule that names {old}.")
