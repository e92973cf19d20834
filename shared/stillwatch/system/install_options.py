"""What the two `install` commands share."""

import sys
from typing import Annotated

import typer

Broker = Annotated[
    str | None, typer.Option(metavar="URL", help="Such as mqtt://user@host:1883. It asks for the password.")
]
Purge = Annotated[bool, typer.Option("--purge", help="Also delete its settings and all that it has recorded.")]


def ask_password(username: str | None) -> str | None:
    """A password that is typed here stays out of the shell's history and sudo's log."""
    if not (username and sys.stdin.isatty()):
        return None
    return str(typer.prompt(f"The broker's password for {username}", "", hide_input=True, show_default=False)) or None
