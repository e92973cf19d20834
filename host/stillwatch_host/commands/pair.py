"""`stillwatch pair`"""

import re
import sys
import textwrap
from typing import Annotated

import typer

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PREFIX
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch.system.services import EDGE
from stillwatch_host.addresses import Address
from stillwatch_host.broker.names import own_names
from stillwatch_host.broker.setup import Login, Role, Setup, SetupFile, hash_password, new_password
from stillwatch_host.commands.options import DEFAULT_DATA, Data


def pair(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Without one, the logins are listed.")] = None,
    subscriber: Annotated[bool, typer.Option("--subscriber", help="Not a camera: it reads every camera.")] = False,
    control: Annotated[bool, typer.Option("--control", help="A subscriber that may also send commands.")] = False,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name or address by which it reaches this machine.")
    ] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Replace this login's password.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take this login away.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Make a login on the private broker, and print what to paste on the camera. It works at once."""
    file = SetupFile(data)
    if not file.path.exists():
        remedy = "run `stillwatch serve` without --broker first, or name its --data"
        raise SettingsError(f"no private broker has run for {data}; {remedy}")
    if name is None:
        for each, login in sorted(file.read().logins.items()):
            print(f"{each:24} {login.role}")
        return
    name = parse_name(name)

    with file.changing() as setup:
        before = setup.logins.pop(name, None)
        if before is None and (remove or renew):
            raise SettingsError(f"there is no login {name!r}; `stillwatch pair` lists them")
        if before and not (remove or renew):
            raise SettingsError(f"{name} is paired already; add --renew to replace its password")
        if remove:
            return
        role: Role = "controller" if control else "subscriber" if subscriber else before.role if before else "camera"
        password, address = new_password(), _advertised_address(setup, host)
        setup.logins[name] = Login(role=role, password_hash=hash_password(password))

    if role == "camera":
        print(
            f"Paste this into {EDGE.settings} on the camera, in place of any name and broker there:\n", file=sys.stderr
        )
        print(f'name: "{name}"' + ("" if setup.prefix == PREFIX else f"\nprefix: {setup.prefix!r}"))
        print(f'broker:\n  url: mqtts://{address}\n  username: "{name}"\n  password: {password}\n  ca: |')
        print(textwrap.indent(setup.authority, "    "), end="")
        print("\nThen run there: sudo systemctl restart stillwatch-edge", file=sys.stderr)
    else:
        print(f"host: {address.host}\nport: {address.port}\nusername: {name}\npassword: {password}\n")
        print(setup.authority, end="")
        flags = f"-h {address.host} -p {address.port} --cafile ca.crt -u {name} -P PASSWORD"
        print(f"\nSave that as ca.crt, and try: mosquitto_sub {flags} -t '{setup.prefix}/+/event'", file=sys.stderr)
    print("The password is not shown again.", file=sys.stderr)


def parse_name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(NAME_PATTERN, name):
        raise SettingsError(f"{name!r} cannot be a name; use up to 40 letters, digits, - and _, as in front-door")
    return name


def _advertised_address(setup: Setup, host: str | None) -> Address:
    address = setup.address._replace(host=own_names()[0]) if setup.address.everywhere else setup.address
    if host is not None:
        address = Address.parse(host, address)
        if not re.fullmatch(r"[a-z0-9_:-]{1,63}(\.[a-z0-9_-]{1,63})*", address.host):
            raise SettingsError(f"{host!r} is not a host's name; write one such as nas.local or 192.168.1.20")
    setup.hosts = sorted({*setup.hosts, address.host})
    return address
