"""What the user sees on standard error meanwhile."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from stillwatch.imaging.frame import Frame
from stillwatch.video import Video

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)


def clock(seconds: float) -> str:
    """A place in a video as players show it: 1:05.3, or 2:01:05.3."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


@contextmanager
def progress_bar(video: Video, doing: str, *, shown: bool = True) -> Iterator[Iterator[Frame]]:
    """The video's frames, which move a bar along if there is a terminal to show it."""
    if not (shown and sys.stderr.isatty()):
        yield iter(video)
        return

    bar = _bar()
    task = bar.add_task(f"{doing} {video.name[-40:]}", total=video.duration, place="")

    def advance(frame: Frame) -> Frame:
        bar.update(task, completed=frame.time, place=clock(frame.time))
        return frame

    with bar:
        yield map(advance, video)


def counting(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """The same items, which move a bar along if there is a terminal to show it."""
    if not sys.stderr.isatty():
        yield from items
        return
    with _bar() as bar:
        task = bar.add_task(doing, total=total, place="")
        for done, item in enumerate(items, 1):
            bar.update(task, completed=done, place=f"{done} of {total}")
            yield item


def _bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[place]}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
        transient=True,
    )
