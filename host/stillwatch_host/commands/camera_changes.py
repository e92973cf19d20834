"""What `rename` and `remove` share: taking a name out of use on its broker."""

import sys
import time

from stillwatch.errors import NoReplyError, SettingsError
from stillwatch.protocol.topics import Topics
from stillwatch.settings.broker import BrokerSettings
from stillwatch_host.broker.setup import SetupFile
from stillwatch_host.recorder import retained
from stillwatch_host.store import Store

RELOAD_SECONDS = 1.0  # for `serve` to notice that a login has gone, and for Mosquitto to disconnect it


def require_camera(store: Store, name: str) -> None:
    known = {camera.name for camera in store.cameras.all()} | {usage.camera for usage in store.space.cameras()}
    if (file := SetupFile(store.folder)).path.exists():
        known |= {each for each, login in file.read().logins.items() if login.role == "camera"}
    if name not in known:
        raise SettingsError(
            f"there is no camera {name!r} in {store.folder}; there are: {', '.join(sorted(known)) or 'none'}"
        )


def retire_name(store: Store, name: str, successor: str | None, broker: BrokerSettings | None, prefix: str) -> bool:
    """Clear a name's retained topics and Home Assistant device. Without `broker`, first see to its private login.

    Returns whether that login has passed to the successor.
    """
    if broker:
        if retained.is_running(broker, Topics(prefix, name)):
            remedy = f"first set `name: {successor}` on it and restart it" if successor else "stop it first"
            raise SettingsError(f"{name} is running, and would come straight back; {remedy}")
        retained.clear_retained(broker, Topics(prefix, name))
        return False
    if not (file := SetupFile(store.folder)).path.exists():
        raise SettingsError(f"no private broker has run for {store.folder}; name yours with --broker mqtt://host:1883")
    with file.changing() as setup:
        passed = setup.pass_on_login(name, successor)
    time.sleep(RELOAD_SECONDS)
    try:
        retained.clear_retained(setup.host_settings(), Topics(setup.prefix, name))
    except NoReplyError:  # it retains nothing while it is stopped
        print(f"The private broker is not running. If Home Assistant shows {name}, delete it there.", file=sys.stderr)
    return passed
