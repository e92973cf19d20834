"""The broker for a camera that is added without `--broker`."""

import yaml

from stillwatch.errors import ServiceError
from stillwatch.settings.broker import PEM_START
from stillwatch.settings.loading import load_settings
from stillwatch.system import services


def broker_of_machine(name: str) -> dict[str, object]:
    """Settings for the other cameras' broker, or else for a new login on this machine's private one.

    A login on a private broker is for one name, so it is never copied.
    """
    for camera in services.cameras():
        settings = load_settings(camera.settings)
        broker = settings.broker
        if "broker" in settings.model_fields_set and not (
            broker.username == settings.name and PEM_START in (broker.ca or "")
        ):
            print(f"Using the broker of {settings.name}, {broker.url}.")
            shared = settings.model_fields_set & {"broker", "prefix", "discovery_prefix", "home_assistant"}
            chosen = settings.model_dump(mode="json", include=shared, exclude_unset=True, exclude_none=True)
            if broker.password:
                chosen["broker"]["password"] = broker.password.get_secret_value()
            return chosen
    if services.HOST.unit.exists() and services.has_private_broker():
        return _pair(name)
    print(f"No broker is set. For a private one, paste what `sudo stillwatch pair {name}` prints on its host.")
    return {}


def _pair(name: str) -> dict[str, object]:
    try:
        printed = services.HOST.run_command("pair", name, "--host", "localhost")
    except ServiceError as error:
        if "paired already" not in str(error):
            raise
        remedy = f"choose another name, or run `sudo stillwatch pair {name} --remove`"
        raise ServiceError(f"the private broker has a login {name} already; {remedy}") from None
    print("Paired with this machine's private broker.")
    return dict(yaml.load(printed, yaml.BaseLoader))
