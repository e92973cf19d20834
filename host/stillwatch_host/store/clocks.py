"""Clock offset estimation: gives events the right time, whatever their camera's wall clock said.

Each record carries a reading of the camera's monotonic clock. That clock's origin, the host time at which it read zero,
dates every event of that boot. An event keeps its camera's time if the two agree.

The host's clock may also be unset, or set late, so times can be corrected for a while after start-up.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from sqlalchemy import Connection, case, func, insert, select, update

from stillwatch.protocol.messages import Status
from stillwatch.protocol.records import Header
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import boots, event_zones, events

TOLERANCE = 2.0  # seconds by which a camera's clock may differ from ours and still be believed
EARLIEST = 1_735_689_600  # 2025: a clock that reads less has not been set
SETTLE_SECONDS = 15 * 60  # seconds after our start in which this machine's clock may yet be put right
_JITTER = 0.5
_FAR_FUTURE = 4_102_444_800  # 2100
_MAX_CACHED = 5_000


class OriginSource(IntEnum):
    """The source of an origin estimate, from least to most reliable. Stored in `boots.evidence`."""

    GUESS = 0  # no plausible camera time and no live status: the latest record is dated to its arrival
    CAMERA_CLOCK = 1  # the camera's latest plausible time
    ONE_STATUS = 2  # a live status, which may have been held up on its way
    CONFIRMED = 3  # two statuses that agree, received after the host's clock has settled


@dataclass(slots=True)
class Clock:
    origin: float = math.inf
    source: int = OriginSource.GUESS
    uptime: float = -math.inf
    last_status: tuple[float, float] | None = field(default=None, compare=False)
    """The uptime of the previous live status, and the origin that it implied."""

    def event_time(self, reported: float, uptime: float, now: float) -> float:
        """The corrected time, clamped to between 1970 and now: a future event would escape retention."""
        estimated = self.origin + uptime
        return max(min(reported if abs(estimated - reported) <= TOLERANCE else estimated, _latest(now)), 0)


class Clocks:
    def __init__(self, database: Database, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._database = database
        self._known: dict[tuple[str, str], Clock] = {}
        self._unsaved: set[tuple[str, str]] = set()
        self._began = self._monotonic()

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def observe_status(self, camera: str, status: Status, now: float) -> None:
        """Learn from a status that has just been sent; never from a retained one."""
        if now < EARLIEST:
            return
        best = OriginSource.CONFIRMED if self._monotonic() - self._began >= SETTLE_SECONDS else OriginSource.ONE_STATUS
        clock, origin = self._get(camera, status.boot), now - status.uptime
        previous, clock.last_status = clock.last_status, (status.uptime, origin)
        if previous and abs(previous[1] - origin) < _JITTER:
            if status.uptime - previous[0] < 2 * _JITTER:
                clock.last_status = previous  # too close together to show that neither was held up
            else:
                self._revise(camera, status.boot, min(previous[1], origin), best, status.uptime)
        elif clock.source < OriginSource.ONE_STATUS or origin < clock.origin:  # delay only ever makes it later
            self._revise(camera, status.boot, origin, OriginSource.ONE_STATUS, status.uptime)

    def read(self, camera: str, header: Header, now: float) -> Clock:
        """Update the estimate from a record's header, and return the clock of that boot."""
        clock, reported = self._get(camera, header.boot), header.time.timestamp()
        if EARLIEST < reported < _latest(now):
            if clock.source < OriginSource.CAMERA_CLOCK or (
                clock.source == OriginSource.CAMERA_CLOCK and header.uptime > clock.uptime
            ):
                self._revise(camera, header.boot, reported - header.uptime, OriginSource.CAMERA_CLOCK, header.uptime)
        elif clock.source == OriginSource.GUESS and now - header.uptime < clock.origin:
            self._revise(camera, header.boot, now - header.uptime, OriginSource.GUESS, header.uptime)
        return clock

    def save(self) -> list[int]:
        """Write the revised origins and correct the events that rested on the old ones. Returns their keys."""
        moved: list[int] = []
        with self._database.writing() as connection:
            for camera, boot in self._unsaved:
                clock = self._known[camera, boot]
                row = {"origin": clock.origin, "evidence": int(clock.source), "uptime": clock.uptime}
                connection.execute(insert(boots).prefix_with("OR REPLACE").values(camera=camera, boot=boot, **row))
                moved += _correct(connection, camera, boot, clock)
        self._unsaved.clear()
        if len(self._known) > _MAX_CACHED:
            self._known.clear()
        return moved

    def _get(self, camera: str, boot: str) -> Clock:
        if (camera, boot) not in self._known:
            query = select(*boots.c["origin", "evidence", "uptime"]).filter_by(camera=camera, boot=boot)
            with self._database.reading() as connection:
                self._known[camera, boot] = Clock(*connection.execute(query).first() or ())
        return self._known[camera, boot]

    def _revise(self, camera: str, boot: str, origin: float, source: int, uptime: float) -> None:
        clock = self._known[camera, boot]
        if source != clock.source or abs(origin - clock.origin) > _JITTER:
            clock.origin, clock.source = origin, source
            self._unsaved.add((camera, boot))
        clock.uptime = uptime


def _latest(now: float) -> float:
    """The latest time that a record can truly bear. If our own clock is not set, there is no telling."""
    return now + TOLERANCE if now >= EARLIEST else _FAR_FUTURE


def _correct(connection: Connection, camera: str, boot: str, clock: Clock) -> list[int]:
    """`Clock.event_time` in SQL, applied to all of a boot's events that are not yet final."""
    of_boot = (events.c.camera == camera) & (events.c.boot == boot)
    estimated = events.c.uptime + clock.origin
    likeliest = case((func.abs(estimated - events.c.claimed) <= TOLERANCE, events.c.claimed), else_=estimated)
    corrected = func.max(func.min(likeliest, _latest(time.time())), 0)
    correction = update(events).where(of_boot, events.c.started != corrected).values(started=corrected)
    moved = list(connection.scalars(correction.returning(events.c.key)))
    if moved:
        started = select(events.c.started).where(events.c.key == event_zones.c.event).scalar_subquery()
        affected = event_zones.c.event.in_(select(events.c.key).where(of_boot))
        connection.execute(update(event_zones).where(affected).values(started=started))
    if clock.source == OriginSource.CONFIRMED:
        connection.execute(update(events).where(of_boot).values(boot=None))
    return moved
