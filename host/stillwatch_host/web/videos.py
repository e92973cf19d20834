"""The videos that are made on request, in a folder of their own. None outlives its events, or the server."""

import shutil
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stillwatch_host.recorder import EventsDeleted, StoreChanged, Update
from stillwatch_host.web.jobs import Job, Jobs

if TYPE_CHECKING:
    from stillwatch_host.export.playable import PlayableClips
    from stillwatch_host.export.summary import Summary

MAX_RUNNING_SUMMARIES = 2


class Summaries(Jobs["Summary"]):
    def __init__(self, folder: Path) -> None:
        super().__init__("summary", MAX_RUNNING_SUMMARIES, lambda id: self.path(id).unlink(missing_ok=True))
        self._folder = folder

    def path(self, id: str) -> Path:
        return self._folder / f"summary-{id}.mp4"

    def start(self, work: Callable[[Job["Summary"]], "Summary"]) -> Job["Summary"]:
        """The oldest gives way, since its viewer has usually closed or reloaded the page."""
        running = [job for job in self.all() if job.state == "running"]
        if len(running) >= MAX_RUNNING_SUMMARIES:
            running[0].cancel()
        return super().start(work)

    def discard_with(self, events: Collection[str]) -> None:
        """Discard the finished summaries that show any of these events."""
        for job in self.all():
            if (summary := job.result) and not {each.event for each in summary.appearances}.isdisjoint(events):
                job.cancel()


class VideoCache:
    def __init__(self, folder: Path) -> None:
        """The folder is emptied."""
        self.folder, self.summaries = folder, Summaries(folder)
        self._clips: PlayableClips | None = None
        self._lock = threading.Lock()
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):  # a full disk must not stop the dashboard
            folder.mkdir(mode=0o700)

    def playable(self, clip: Path) -> Path:
        """The clip itself if a browser can play it, or else a converted copy."""
        from stillwatch_host.export.playable import PlayableClips

        with self._lock:
            self._clips = clips = self._clips or PlayableClips(self.folder / "playable")
        return clips.get(clip)

    def drop_copies_of_deleted(self, update: Update) -> None:
        if isinstance(update, EventsDeleted):
            self.summaries.discard_with(update.ids)
        if isinstance(update, EventsDeleted | StoreChanged) and self._clips:
            self._clips.prune()

    def close(self) -> None:
        self.summaries.close()
        shutil.rmtree(self.folder, ignore_errors=True)
