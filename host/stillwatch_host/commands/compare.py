"""`stillwatch compare`."""

from pathlib import Path
from typing import Annotated

import typer

from stillwatch.errors import StorageError


def compare(
    source: Annotated[str, typer.Argument(metavar="VIDEO", help="A video, a folder of pictures or a URL.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The MP4 to write. Usually NAME-compare.mp4.")
    ] = None,
    size: Annotated[
        int, typer.Option(min=96, max=1280, metavar="PIXELS", help="The longest side that the models work at.")
    ] = 320,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Frames a second of pictures or raw video. Usually 30.")
    ] = None,
) -> None:
    """Write a video of every background model's mask side by side, and print their speeds.

    Ctrl-C stops early and keeps what was written.
    """
    from stillwatch.video import VideoWriter, open_video
    from stillwatch_host.scanning.interruption import Interruption
    from stillwatch_host.scanning.listing import print_table
    from stillwatch_host.scanning.outputs import unused_path
    from stillwatch_host.scanning.progress import progress_bar, tell
    from stillwatch_host.scanning.sources import Source

    if output and output.exists():
        raise StorageError(f"{output} exists already; remove it, or name another file with --output")
    with Interruption() as interruption, open_video(source, rate=rate) as video:
        from stillwatch_host.scanning.comparison import Comparison

        comparison = Comparison(size)
        output = output or unused_path(Path(), f"{Source(video.name).stem}-compare", ".mp4")
        with VideoWriter(output, video.rate) as writer, progress_bar(video, "Comparing on") as frames:
            for grid in comparison.grids(interruption.until(frames)):
                writer.write(grid)
    if video.damage:
        tell(f"warning: {video.damage}")
    if comparison.frames:
        print_table(comparison.speeds(), left={"Model"})
        tell(f"Wrote {output}")
    raise typer.Exit(130 if interruption.happened else 0)
