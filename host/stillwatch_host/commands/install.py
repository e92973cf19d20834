"""`stillwatch install`"""

import re
import shlex
import time
from typing import Annotated
from urllib.parse import quote

import typer

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PASSWORD_VARIABLE, BrokerSettings
from stillwatch.system import install_options, services
from stillwatch.system.services import HOST
from stillwatch_host import serving
from stillwatch_host.addresses import Address
from stillwatch_host.web.access import Access

START_TIMEOUT = 120.0

_HEADING = """\
# Stillwatch's recorder and dashboard. After a change: sudo systemctl restart stillwatch-host
# OPTIONS are those of `stillwatch serve --help`. Without a broker, it runs a private one. Keep values in 'quotes'.
"""
_LAUNCHER = f"""\
#!/bin/sh
# With sudo, commands act on the service's recordings and broker, as the service's user.
case "$(id -u) ${{1:-}}" in
"0 install" | "0 uninstall" | "0 demo" | "0 scan" | "0 compare") ;;
"0 "*)
    set -a
    eval "$(grep ^STILLWATCH_BROKER {HOST.settings})"
    STILLWATCH_DATA={HOST.state}
    HF_HOME={HOST.cache}/huggingface
    umask 077
    exec runuser -u {HOST.name} -- {HOST.executable} "$@"
    ;;
esac
exec {HOST.executable} "$@"
"""


def install(
    broker: install_options.Broker = None,
    listen: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="For the dashboard. 0.0.0.0:8480 opens it to the network.")
    ] = None,
    labels: Annotated[bool, typer.Option("--labels", help="Tell people from vehicles and animals.")] = False,
) -> None:
    """Run `serve` as a systemd service, now and at each boot. Existing settings are kept."""
    HOST.check_installable()
    chosen = _variables(broker, listen)
    if HOST.settings.exists():
        _check_unchanged(chosen)
        print(f"Keeping the settings in {HOST.settings}.")
    else:
        HOST.write_settings(_settings_text(chosen, broker))
        print(f"Wrote the settings to {HOST.settings}.")
    if labels:
        _add_option("--labels")
    HOST.add_user()
    if not HOST.state.exists():
        # Made here, or `serve` would print it into the system's log. systemd hands the folder to the service.
        HOST.state.mkdir(0o700)
        print(f"Password: {Access(HOST.state).first_password()}  (`sudo stillwatch password` makes another)")
    services.EDGE.write_command()  # for `stillwatch-edge add`
    try:
        HOST.start(_LAUNCHER)
        print(_wait_for_dashboard())
    finally:
        services.upgrade_others(HOST)
    if services.has_private_broker():
        print("To add a camera: sudo stillwatch pair NAME")


def _variables(broker: str | None, listen: str | None) -> dict[str, str]:
    variables = {}
    if listen:
        variables["OPTIONS"] = f"--listen {Address.parse(listen, serving.DEFAULT_ADDRESS)}"
    if broker:
        settings = BrokerSettings.from_url(broker)
        login = f"{quote(settings.username, safe='')}@" if settings.username else ""
        variables["STILLWATCH_BROKER"] = settings.url.replace("://", f"://{login}")
        if password := settings.read_password():
            variables[PASSWORD_VARIABLE] = password.decode()
    return variables


def _check_unchanged(chosen: dict[str, str]) -> None:
    """The same command upgrades, but a flag that would be ignored is a mistake."""
    kept = _read_settings()
    if not all(f" {value} " in f" {kept.get(name)} " for name, value in chosen.items()):
        raise SettingsError(f"the flags differ from {HOST.settings}, which is kept; edit that file instead")


def _add_option(option: str) -> None:
    options = _read_settings().get("OPTIONS", "")
    if option not in options.split():
        line = f"OPTIONS={shlex.quote(f'{options} {option}'.strip())}"
        text, found = re.subn(r"(?m)^\s*OPTIONS=.*", lambda _: line, HOST.settings.read_text("utf-8"))
        HOST.write_settings(text if found else f"{text}\n{line}\n")


def _read_settings() -> dict[str, str]:
    lines = re.findall(r"^\s*(\w+)=(.*)", HOST.settings.read_text("utf-8"), re.MULTILINE)
    try:
        return {name: " ".join(shlex.split(value)) for name, value in lines}
    except ValueError:
        raise SettingsError(f"a quote in {HOST.settings} is not closed; close it") from None


def _settings_text(chosen: dict[str, str], broker: str | None) -> str:
    variables = {"OPTIONS": f"--listen {serving.DEFAULT_ADDRESS}"} | chosen
    username = BrokerSettings.from_url(broker).username if broker else None
    if PASSWORD_VARIABLE not in variables and (password := install_options.ask_password(username)):
        variables[PASSWORD_VARIABLE] = password
    text = _HEADING + "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
    return text if broker else f"{text}#STILLWATCH_BROKER='mqtt://user@host:1883'\n#{PASSWORD_VARIABLE}='...'\n"


def _wait_for_dashboard() -> str:
    deadline = time.monotonic() + START_TIMEOUT
    while HOST.show("ActiveState") == "active" and time.monotonic() < deadline:
        if ready := next((line for line in HOST.log() if line.startswith("Dashboard: ")), None):
            return ready
        time.sleep(0.2)
    raise HOST.failure()
