"""`stillwatch-edge`. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
from pathlib import Path
from typing import Annotated

import typer

from stillwatch.system import command_line, install_options

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def _about() -> None:
    """The Stillwatch camera: finds motion and publishes it over MQTT."""


@app.command()
def run(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The settings file. Flags override it.")] = None,
    source: Annotated[
        str | None, typer.Option(help="picamera, simulated, a video, a folder of pictures or a URL.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The camera's name in topics.", show_default="the host name")] = None,
    broker: Annotated[
        str | None, typer.Option(metavar="URL", help="The MQTT broker.", show_default="mqtt://localhost:1883")
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to keep the journal.", show_default="~/.local/state/stillwatch-edge/NAME"
        ),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    speed: Annotated[
        float | None, typer.Option(metavar="N", help="Play a file or the simulated camera faster.")
    ] = None,
) -> None:
    """Watch for motion. With a file as the source, exit at its end, once everything is sent."""
    from stillwatch.settings.loading import load_settings

    settings = load_settings(
        config, source=source, name=name, broker=broker, state=state, loop=loop or None, speed=speed
    )

    from stillwatch_edge.cameras import open_camera
    from stillwatch_edge.daemon.signals import on_termination
    from stillwatch_edge.main_loop import Daemon

    # A service reports a missing camera or a refused login, and retries. At a terminal, either is an error.
    retry_forever = "NOTIFY_SOCKET" in os.environ
    daemon = Daemon(
        settings,
        open_camera(settings, privacy=settings.privacy, retry_forever=retry_forever),
        retry_forever=retry_forever,
    )
    on_termination(daemon.stop)
    daemon.run()


@app.command()
def doctor(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Check these settings, not the service.")] = None,
    source: Annotated[str | None, typer.Option(help="As for run.")] = None,
    broker: Annotated[str | None, typer.Option(metavar="URL", help="As for run.")] = None,
) -> None:
    """Check the system, clock, settings, camera, broker, disk and speed, and say how to fix what fails."""
    from stillwatch_edge.doctor import run_checks

    raise typer.Exit(0 if run_checks(config, source=source, broker=broker) else 1)


@app.command()
def install(
    name: Annotated[str | None, typer.Option(help="The camera's name.", show_default="the host name")] = None,
    broker: install_options.Broker = None,
    source: Annotated[str | None, typer.Option(help="As for run.", show_default="picamera")] = None,
) -> None:
    """Run as a systemd service, now and at each boot. Existing settings are kept. install.sh ends with this."""
    from stillwatch_edge.service.install import install

    install(name=name, broker=broker, source=source)


@app.command()
def uninstall(purge: install_options.Purge = False) -> None:
    """Remove the service, and what install.sh put in place for it. The settings and the journal are kept."""
    from stillwatch.system.services import EDGE

    EDGE.remove(purge=purge)


def main() -> None:
    command_line.run(app)
