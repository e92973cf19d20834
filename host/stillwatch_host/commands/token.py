"""`stillwatch token`"""

import sys
from typing import Annotated

import typer

from stillwatch_host.commands.options import DEFAULT_DATA, Data
from stillwatch_host.web.access import Access

Name = Annotated[str, typer.Argument(help="The program that uses it, such as prometheus.")]

token = typer.Typer(no_args_is_help=True, help="Tokens let programs use the HTTP API. Changes take effect at once.")


@token.command()
def add(
    name: Name,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can look, but change nothing.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Make a token and print it."""
    print(Access.existing(data).add_token(name.strip().lower(), read_only=read_only))
    print("Send it as `Authorization: Bearer TOKEN`. It cannot be shown again.", file=sys.stderr)


@token.command("list")
def list_tokens(data: Data = DEFAULT_DATA) -> None:
    """Name the tokens."""
    tokens = Access.existing(data).tokens
    for name, each in tokens.items():
        print(name, f"{each.created.astimezone():%Y-%m-%d}", "read-only" if each.read_only else "full", sep="\t")
    if not tokens:
        print("There are no tokens; `stillwatch token add NAME` makes one.", file=sys.stderr)


@token.command()
def remove(name: Name, data: Data = DEFAULT_DATA) -> None:
    """Revoke a token."""
    Access.existing(data).remove_token(name.strip().lower())
    print("The token is revoked.", file=sys.stderr)
