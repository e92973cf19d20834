"""`stillwatch scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillwatch.errors import ImageError, SourceError
from stillwatch.system import command_line

if TYPE_CHECKING:
    from stillwatch.settings.detector import DetectorSettings

_FILES = "Files to write"


def scan(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help="Videos, folders, URLs, or - for a pipe.")],
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A camera's settings file.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each event.")] = False,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Frames a second of pictures or raw video. Usually 30.")
    ] = None,
    clips: Annotated[bool, typer.Option("--clips", help="An MP4 of each event.", rich_help_panel=_FILES)] = False,
    annotated: Annotated[
        bool, typer.Option("--annotated", help="The whole video, with masks and boxes.", rich_help_panel=_FILES)
    ] = False,
    masks: Annotated[bool, typer.Option("--masks", help="A PNG of each frame's mask.", rich_help_panel=_FILES)] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to make their folder.", rich_help_panel=_FILES)
    ] = Path(),
) -> None:
    """Find the motion in videos, with the same detector as a camera runs.

    Ctrl-C stops early and keeps what was found.
    """
    with command_line.loading():
        from stillwatch_host.scanning.interruption import Interruption
        from stillwatch_host.scanning.job import Job
        from stillwatch_host.scanning.listing import EventTable, print_json
        from stillwatch_host.scanning.outputs import Wanted
        from stillwatch_host.scanning.sources import expand

        settings = _settings(config)
    wanted = Wanted(output.expanduser(), clips, annotated, masks)
    if output != Path() and not wanted.anything:
        raise typer.BadParameter("say what to write there: --clips, --annotated or --masks", param_hint="--output")
    sources = expand(sources)
    failed = False
    with Interruption() as interruption, EventTable(name_sources=len(sources) > 1) as table:
        for source in interruption.until(sources):
            try:
                Job(source, rate, settings, wanted, interruption).run(print_json if json else table.add)
            except (SourceError, ImageError) as error:
                command_line.report(error)
                failed = True
    raise typer.Exit(130 if interruption.happened else int(failed))


def _settings(config: Path | None) -> "DetectorSettings":
    """The rest of a camera's settings are slow to import, and only a file needs them."""
    if config is None:
        from stillwatch.settings.detector import DetectorSettings

        return DetectorSettings()
    from stillwatch.settings.loading import load_settings

    return load_settings(config).detector
