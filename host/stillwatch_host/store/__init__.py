"""What the host has recorded: one SQLite file and a folder of clips.

Every call is a short transaction of its own, so any thread or process may use a store while `serve` records.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from stillwatch_host.store.activity import Activity
from stillwatch_host.store.cameras import Cameras
from stillwatch_host.store.database import Database
from stillwatch_host.store.deletions import Deletions
from stillwatch_host.store.events import Events, Page, StoredEvent
from stillwatch_host.store.filters import EventFilter, Mark
from stillwatch_host.store.history import History
from stillwatch_host.store.limits import Limits, StoredLimits
from stillwatch_host.store.pictures import Picture, Pictures
from stillwatch_host.store.space import Space

if TYPE_CHECKING:
    from stillwatch_host.store.labels import Labels
    from stillwatch_host.store.records import RecordLog
    from stillwatch_host.store.tracks import TrackLog

__all__ = ["EventFilter", "Limits", "Mark", "Page", "Picture", "Store", "StoredEvent"]


class Store:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.database = Database(folder, create=create)
        self.events = Events(self.database)
        self.pictures = Pictures(self.database)
        self.activity = Activity(self.database)
        self.cameras = Cameras(self.database)
        self.deletions = Deletions(self.database)
        self.history = History(self.database, self.deletions)
        self.space = Space(self.database)
        self.limits = StoredLimits(self.database, self.space)

    @cached_property
    def tracks(self) -> "TrackLog":
        from stillwatch_host.store.tracks import TrackLog  # brings pydantic, which listing events does without

        return TrackLog(self.database)

    @cached_property
    def records(self) -> "RecordLog":
        from stillwatch_host.store.records import RecordLog

        return RecordLog(self.database)

    @cached_property
    def labels(self) -> "Labels":
        from stillwatch_host.store.labels import Labels

        return Labels(self.database)

    def used_bytes(self) -> int:
        """The database and the clips together."""
        return self.space.used_bytes()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
