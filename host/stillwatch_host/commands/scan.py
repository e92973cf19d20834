"""`stillwatch scan`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillwatch.system import command_line
from stillwatch_host.commands.label_options import Labels, LabelsModel, model_loader

if TYPE_CHECKING:
    from stillwatch.imaging.frame import Frame
    from stillwatch.settings.detector import DetectorSettings

_FILES = "Files to write"


def scan(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help="Videos, folders, URLs, or - for a pipe.")],
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A camera's settings file.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each event.")] = False,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Frames a second of pictures or raw video. Usually 30.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also list the tracks that made no event, and why.")
    ] = False,
    labels: Labels = False,
    labels_model: LabelsModel = None,
    report: Annotated[
        bool, typer.Option("--report", help="One HTML page of all that was found.", rich_help_panel=_FILES)
    ] = False,
    clips: Annotated[bool, typer.Option("--clips", help="A clip of each event.", rich_help_panel=_FILES)] = False,
    annotated: Annotated[
        bool, typer.Option("--annotated", help="The whole video, with masks and boxes.", rich_help_panel=_FILES)
    ] = False,
    masks: Annotated[bool, typer.Option("--masks", help="A PNG of each frame's mask.", rich_help_panel=_FILES)] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where to put them.", rich_help_panel=_FILES)
    ] = Path(),
) -> None:
    """Find the motion in videos and photos, or on a whole card, with the same detector as a camera runs.

    Ctrl-C stops early and keeps what was found.
    """
    with command_line.loading():
        from stillwatch_host.scanning.batch import scan_sources
        from stillwatch_host.scanning.interruption import Interruption
        from stillwatch_host.scanning.job import Options
        from stillwatch_host.scanning.listing import EventTable, describe_totals, print_json, tell_outcome
        from stillwatch_host.scanning.outcomes import Verdict
        from stillwatch_host.scanning.outputs import Wanted, make_folder, unused_path
        from stillwatch_host.scanning.progress import tell
        from stillwatch_host.scanning.rejections import print_rejections, print_rejections_as_json
        from stillwatch_host.scanning.sources import Source, expand

        settings, orient = _settings(config)
    found = expand(sources, by_capture_time=rate is None)
    wanted = Wanted(output.expanduser(), clips, annotated, masks)
    if report or (output != Path() and not wanted.folder) or (clips and len(found) > 1):
        wanted = replace(wanted, report=True)
        make_folder(wanted.under)
    model = model_loader(labels_model)() if labels or labels_model else None
    outcomes = []
    with Interruption() as interruption, EventTable(name_sources=len(found) > 1) as table:
        options = Options(settings, orient, rate, wanted, interruption, model, explain)
        for outcome in scan_sources(found, options, print_json if json else table.add):
            tell_outcome(outcome)
            outcomes.append(outcome)
            if json:
                print_rejections_as_json(outcome)
    if not json:
        print_rejections(outcomes)
    if len(found) > 1:
        tell(describe_totals(outcomes) + ("" if wanted.report else "; --report lists them, with pictures"))
    if wanted.report:
        from stillwatch_host.scanning.report import write_report

        title = Source(sources[0]).stem if len(sources) == 1 else "videos"
        write_report(page := unused_path(wanted.under, f"{title}-scan", ".html"), title, outcomes)
        tell(f"The report is {page}")
    unreadable = any(outcome.verdict is Verdict.UNREADABLE for outcome in outcomes)
    raise typer.Exit(130 if interruption.happened else int(unreadable))


def _settings(config: Path | None) -> tuple["DetectorSettings", "Callable[[Frame], Frame] | None"]:
    """The detector's settings, and how to turn each frame. The rest of a camera's settings are slow to import."""
    if config is None:
        from stillwatch.settings.detector import DetectorSettings

        return DetectorSettings(), None
    from stillwatch.imaging.orientation import Orientation
    from stillwatch.settings.loading import load_settings

    settings = load_settings(config)
    orientation = Orientation.of(settings)
    return settings.detector, orientation.apply if any(orientation) else None
