"""`stillwatch password`"""

import sys
from typing import Annotated

import typer

from stillwatch_host.commands.options import DEFAULT_DATA, Data
from stillwatch_host.web.access import Access


def password(
    data: Data = DEFAULT_DATA,
    choose: Annotated[bool, typer.Option("--choose", help="Ask for one, instead of generating it.")] = False,
) -> None:
    """Reset the dashboard's password. This takes effect at once and logs every browser out; tokens stay valid."""
    access = Access.existing(data)
    if choose:
        access.reset_password(typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))
    else:
        print(access.reset_password())
    print("The password is changed, and every browser is logged out.", file=sys.stderr)
