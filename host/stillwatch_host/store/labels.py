"""Objects' labels, and the crops that they come from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import exists, insert, select, update

from stillwatch.protocol.crops import Crop
from stillwatch.protocol.labels import Label, ObjectLabel, Scores
from stillwatch_host.store.database import Database
from stillwatch_host.store.events import StoredEvent
from stillwatch_host.store.schema import crops, events, labels

_UNSCORED = crops.c.scores.is_(None)


class StoredLabel(NamedTuple):
    object: int
    label: Label
    score: float
    offset: float
    """Seconds from the event's start to when the object got this label."""


class Unscored(NamedTuple):
    """An object with a crop that the model has not seen."""

    event: str
    object: int
    started: float


class NextCrop(NamedTuple):
    key: int
    crop: Crop
    earlier: list[Scores]
    """Of the object's crops that have been scored."""
    more: bool
    """Further crops of the object are waiting."""


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def any(self) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(select(exists().select_from(labels))))

    def of(self, event: StoredEvent) -> list[StoredLabel]:
        query = select(*labels.c[StoredLabel._fields]).filter_by(event=event.key).order_by(labels.c.object)
        with self._database.reading() as connection:
            return [StoredLabel(*row) for row in connection.execute(query)]

    def has_crops(self, event: StoredEvent) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(select(exists().where(crops.c.event == event.key))))

    def unscored(self, limit: int, event: StoredEvent | None = None) -> list[Unscored]:
        """Newest first. Crops whose event has yet to arrive are left out."""
        query = (
            select(events.c.id, crops.c.object, events.c.started)
            .distinct()
            .join_from(crops, events)
            .where(_UNSCORED, events.c.started.is_not(None), ~events.c.deleted)
            .where(*([crops.c.event == event.key] if event else []))
        )
        with self._database.reading() as connection:
            return [Unscored(*row) for row in connection.execute(query.order_by(events.c.started.desc()).limit(limit))]

    def lack_scores(self, event: StoredEvent, objects: Collection[int]) -> bool:
        """Whether any of these objects has a crop that the model has yet to score, or failed on."""
        query = select(crops.c.scores).where(crops.c.event == event.key, crops.c.object.in_(objects))
        with self._database.reading() as connection:
            return not all(connection.scalars(query).all())

    def next_crop(self, event: StoredEvent, object: int) -> NextCrop | None:
        """The object's latest crop that has not been scored."""
        of_object = select(*crops.c["key", "scores"]).filter_by(event=event.key, object=object).order_by(crops.c.offset)
        with self._database.reading() as connection:
            rows = connection.execute(of_object).all()
            if not (waiting := [key for key, scores in rows if scores is None]):
                return None
            row = connection.execute(select(*crops.c["data", "box", "region"]).filter_by(key=waiting[-1])).one()
        return NextCrop(waiting[-1], Crop(*row), [scores for _, scores in rows if scores], len(waiting) > 1)

    def save(self, event: StoredEvent, crop: int, scores: Scores, label: ObjectLabel | None, offset: float) -> bool:
        """Keep a crop's scores, which are empty if it was passed over, and its object's label. True if that is new."""
        with self._database.writing() as connection:
            scored = connection.execute(update(crops).filter_by(key=crop, event=event.key).values(scores=scores))
            if not scored.rowcount or label is None:  # the event may have been deleted meanwhile
                return False
            row = {"event": event.key, "object": label.object}
            if connection.scalar(select(labels.c.label).filter_by(**row)) == label.label:
                return False  # it keeps the score with which it was published
            values = {"label": label.label, "score": label.score, "offset": offset}
            if not connection.execute(update(labels).filter_by(**row).values(values)).rowcount:
                connection.execute(insert(labels).values(row | values))
            return True

    def add_crops(self, event: StoredEvent, cut: Sequence[tuple[int, float, Crop]]) -> None:
        """Keep crops that were cut from a clip, each with its object and offset."""
        rows = [
            {"event": event.key, "object": id, "offset": offset, "data": jpeg, "box": box, "region": region}
            for id, offset, (jpeg, box, region) in cut
        ]
        size = sum(len(crop.jpeg) for *_, crop in cut)
        growth = update(events).filter_by(key=event.key, id=event.id, deleted=False).values(bytes=events.c.bytes + size)
        with self._database.writing() as connection:
            if rows and connection.execute(growth).rowcount:
                connection.execute(insert(crops), rows)
