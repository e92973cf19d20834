"""The options of the commands that reach a broker."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from stillwatch.errors import SettingsError
from stillwatch.settings import broker as broker_section
from stillwatch.settings.broker import PASSWORD_VARIABLE, BrokerSettings
from stillwatch_host.broker.setup import SetupFile


def _check_prefix(prefix: str) -> str:
    try:
        return TypeAdapter[str](broker_section.Prefix).validate_python(prefix)
    except ValidationError as error:
        raise typer.BadParameter(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


_PANEL = "Broker"
Broker = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="STILLWATCH_BROKER",
        help="mqtt://user@host:1883, or mqtts:// for TLS. Without it, the private broker.",
        rich_help_panel=_PANEL,
    ),
]
PasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=f"Holds the password. Or set {PASSWORD_VARIABLE}.", rich_help_panel=_PANEL),
]
Ca = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The certificate to trust, not the system's.", rich_help_panel=_PANEL),
]
Certificate = Annotated[Path | None, typer.Option(metavar="FILE", help="A client certificate.", rich_help_panel=_PANEL)]
Key = Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.", rich_help_panel=_PANEL)]
Prefix = Annotated[
    str,
    typer.Option(metavar="TOPIC", parser=_check_prefix, help="What every topic begins with.", rich_help_panel=_PANEL),
]


def named_broker(
    broker: Broker, password_file: PasswordFile, ca: Ca, certificate: Certificate, key: Key
) -> BrokerSettings | None:
    files = {"password_file": password_file, "ca": ca, "certificate": certificate, "key": key}
    given = {name: str(path) for name, path in files.items() if path}
    if broker:
        return BrokerSettings.from_url(broker, **given)
    if given:
        raise SettingsError(f"--{next(iter(given)).replace('_', '-')} is for a broker of your own; add --broker")
    return None


def broker_settings(
    data: Path, broker: Broker, password_file: PasswordFile, ca: Ca, certificate: Certificate, key: Key
) -> BrokerSettings:
    """The named broker, or else the private one that `serve` runs for this data."""
    if named := named_broker(broker, password_file, ca, certificate, key):
        return named
    if not (file := SetupFile(data)).path.exists():
        raise SettingsError(f"no private broker has run for {data}; name yours with --broker mqtt://host:1883")
    return file.read().host_settings()
