"""The `stillwatch` program. Only the command that is run is imported, so each pays for its own libraries alone."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from stillwatch.errors import StillwatchError
from stillwatch.system import command_line

# Each is the function or group of that name in the module of that name in `commands`.
COMMANDS = {
    "demo": "Try it all on this machine, with a simulated camera or your own video.",
    "serve": "Record the cameras and serve the dashboard.",
    "pair": "Make a login on the private broker, for a camera or a subscriber.",
    "events": "List recorded events.",
    "replay": "Publish recorded events again.",
    "export": "Write recorded events as CSV, JSON Lines or video.",
    "tune": "Find rules that drop the events marked false and keep those marked real.",
    "label": "Label recorded events as person, vehicle or animal, from their clips.",
    "prune": "Change how much is kept, and delete what lies beyond.",
    "backup": "Copy the recordings, also while `serve` runs.",
    "restore": "Put a backup in place.",
    "rename": "Give a camera another name, with its history and login.",
    "remove": "Remove a camera, with its history, login and topics.",
    "scan": "Find the motion in videos.",
    "compare": "Compare the background models on a video.",
    "password": "Reset the dashboard's password.",
    "token": "Make and revoke tokens for the HTTP API.",
    "install": "Run `serve` as a systemd service.",
    "uninstall": "Remove that service.",
}
_EXTRA_OF_MODULE = {
    module: extra
    for extra, modules in {
        "host": "alembic amqtt cryptography fastapi prometheus_client psutil sqlalchemy starlette uvicorn",
        "labels": "huggingface_hub onnx onnxruntime safetensors",
    }.items()
    for module in modules.split()
}


def main() -> None:
    try:
        gc.disable()  # imports make many objects and no garbage; searching them would slow every start
        app = build(next(iter(sys.argv[1:]), None))
        gc.freeze()
        gc.enable()
        command_line.run(app)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])):
            raise
        remedy = f"in Stillwatch's folder, run: pip install '.[{extra}]'"
        command_line.report(StillwatchError(f"this needs the `{extra}` extra, which is not installed; {remedy}"))
        sys.exit(1)


def build(wanted: str | None) -> typer.Typer:
    """The program, with every command but the wanted one present in name only."""
    app = typer.Typer(name="stillwatch", no_args_is_help=True, add_completion=False)
    app.callback()(_program)
    for name, summary in COMMANDS.items():
        command = getattr(import_module(f"stillwatch_host.commands.{name}"), name) if name == wanted else _placeholder
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("stillwatch"))
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Motion detection for Raspberry Pi cameras that you can trust."""


def _placeholder() -> None:
    raise StillwatchError("put the command first, as in: stillwatch events --json")
