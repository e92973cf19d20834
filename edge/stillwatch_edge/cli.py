"""`stillwatch-edge`. Each command imports what it needs when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from stillwatch.system import command_line, install_options

app = typer.Typer(add_completion=False, no_args_is_help=True)

Config = Annotated[
    Path | None, typer.Option(metavar="FILE", envvar="STILLWATCH_CONFIG", help="The settings file. Flags override it.")
]
Source = Annotated[
    str | None,
    typer.Option(
        envvar="STILLWATCH_SOURCE",
        help="picamera, simulated, a video, a folder of pictures or a URL.",
        show_default="picamera",
    ),
]
ClipSource = Annotated[
    str | None,
    typer.Option(metavar="URL", envvar="STILLWATCH_CLIP_SOURCE", help="A larger stream of the same view, to record."),
]
Broker = Annotated[
    str | None, typer.Option(metavar="URL", help="The MQTT broker.", show_default="mqtt://localhost:1883")
]


@app.callback()
def _about() -> None:
    """The Stillwatch camera: finds motion and publishes it over MQTT."""


@app.command()
def run(
    config: Config = None,
    source: Source = None,
    clip_source: ClipSource = None,
    name: Annotated[str | None, typer.Option(help="The camera's name in topics.", show_default="the host name")] = None,
    broker: Broker = None,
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
        config,
        source=source,
        clip_source=clip_source,
        name=name,
        broker=broker,
        state=state,
        loop=loop or None,
        speed=speed,
    )

    from stillwatch_edge.cameras import open_camera
    from stillwatch_edge.daemon.signals import on_termination
    from stillwatch_edge.features.watchdog import is_supervised
    from stillwatch_edge.main_loop import Daemon

    # A service reports a missing camera or a refused login, and retries. At a terminal, either is an error.
    retry_forever = is_supervised()
    daemon = Daemon(
        settings,
        open_camera(settings, privacy=settings.privacy, retry_forever=retry_forever),
        retry_forever=retry_forever,
    )
    on_termination(daemon.stop)
    daemon.run()


@app.command()
def doctor(
    name: Annotated[str | None, typer.Argument(help="An installed camera.", show_default="all of them")] = None,
    config: Config = None,
    source: Source = None,
    clip_source: ClipSource = None,
    broker: Broker = None,
) -> None:
    """Check the system, clock, settings, camera, broker, disk and speed, and say how to fix what fails.

    With flags, it checks a camera that is run by hand, and not the services.
    """
    from stillwatch.system import services
    from stillwatch_edge.doctor import check_services, run_checks
    from stillwatch_edge.service.cameras import find_camera

    by_hand = config or source or clip_source or broker
    if name and by_hand:
        raise typer.BadParameter("give either an installed camera's name or flags")
    if name or (not by_hand and services.has_systemd() and services.cameras()):
        services.check_permission()
        passed = check_services([find_camera(name)] if name else services.cameras())
    else:
        passed = run_checks(config, source=source, clip_source=clip_source, broker=broker)
    raise typer.Exit(0 if passed else 1)


@app.command()
def install(
    name: Annotated[str | None, typer.Option(help="The camera's name.", show_default="the host name")] = None,
    broker: install_options.Broker = None,
    source: Source = None,
    clip_source: ClipSource = None,
) -> None:
    """Run as a systemd service, now and at each boot. Existing settings are kept. install.sh ends with this."""
    from stillwatch_edge.service.install import install

    install(name=name, broker=broker, source=source, clip_source=clip_source)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="The new camera's name.")],
    source: Source = None,
    clip_source: ClipSource = None,
    device: Annotated[str | None, typer.Option(help="Which Pi or USB camera: its number, or part of its name.")] = None,
    broker: install_options.Broker = None,
) -> None:
    """Run a further camera on this machine, as a service of its own. It uses this machine's broker unless told."""
    from stillwatch_edge.service.install import add

    add(name, source=source, clip_source=clip_source, device=device, broker=broker)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="The camera's name.")], purge: install_options.Purge = False
) -> None:
    """Remove one camera's service. Its settings and journal are kept, and so is what the host has recorded."""
    from stillwatch_edge.service.cameras import find_camera

    find_camera(name).remove(purge=purge)


@app.command()
def uninstall(purge: install_options.Purge = False) -> None:
    """Remove every camera's service, and what install.sh put in place. Settings and journals are kept."""
    from stillwatch.system import services

    services.check_permission()
    if not (cameras := services.cameras(removed=purge)):
        print("No camera is installed here.")
    services.uninstall(cameras, purge=purge)


def main() -> None:
    command_line.run(app)
