"""Filing events at the right time, whatever their camera's calendar clock said.

Each record carries a reading of the camera's monotonic clock. Knowing that clock's origin, the moment on our own
clock at which it read zero, places every event of that boot. An event keeps its camera's time if the two agree.
Our own clock may be unset too, or set late, so times stay open to correction for a while after we start.
"""

import math
import time
from dataclasses import dataclass, field
from enum import IntEnum

from sqlalchemy import Connection, case, func, insert, select, update

from stillwatch.protocol.messages import Status
from stillwatch.protocol.records import Header
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import boots, event_zones, events

TOLERANCE = 2.0  # seconds by which a camera's clock may differ from ours and still be believed
EARLIEST = 1_735_689_600  # 2025: a clock that reads less has not been set
SETTLING = 15 * 60  # seconds after our start in which this machine's clock may yet be put right
_JITTER = 0.5
_FAR_FUTURE = 4_102_444_800  # 2100
_REMEMBERED = 5_000


class Evidence(IntEnum):
    """What an origin rests on, from worst to best."""

    GUESS = 0  # the camera's clock was absurd, and we never heard it live: its last event is put at our first news
    CLAIM = 1  # the camera's latest plausible time
    HEARD = 2  # a live status, which may have been held up on its way
    STEADY = 3  # two that agree, heard once our clock has settled


@dataclass(slots=True)
class Clock:
    origin: float = math.inf
    evidence: int = Evidence.GUESS
    uptime: float = -math.inf
    heard: tuple[float, float] | None = field(default=None, compare=False)
    """The uptime of the previous live status, and the origin that it implied."""

    def place(self, claimed: float, uptime: float, now: float) -> float:
        """Never before 1970, nor in the future, where it would head every list and escape retention."""
        reckoned = self.origin + uptime
        return max(min(claimed if abs(reckoned - claimed) <= TOLERANCE else reckoned, _latest(now)), 0)


class Clocks:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[tuple[str, str], Clock] = {}
        self._unsaved: set[tuple[str, str]] = set()
        self._began = time.monotonic()

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def hear(self, camera: str, status: Status, now: float) -> None:
        """Learn from a status that has just been sent; never from a retained one."""
        if now < EARLIEST:
            return
        best = Evidence.STEADY if time.monotonic() - self._began >= SETTLING else Evidence.HEARD
        clock, origin = self._get(camera, status.boot), now - status.uptime
        previous, clock.heard = clock.heard, (status.uptime, origin)
        if previous and abs(previous[1] - origin) < _JITTER:
            if status.uptime - previous[0] < 2 * _JITTER:
                clock.heard = previous  # too close together to show that neither was held up
            else:
                self._revise(camera, status.boot, min(previous[1], origin), best, status.uptime)
        elif clock.evidence < Evidence.HEARD or origin < clock.origin:  # delay only ever makes it later
            self._revise(camera, status.boot, origin, Evidence.HEARD, status.uptime)

    def read(self, camera: str, header: Header, now: float) -> Clock:
        """The clock by which to file this record, having learnt from the record what we can."""
        clock, claimed = self._get(camera, header.boot), header.time.timestamp()
        if EARLIEST < claimed < _latest(now):
            if clock.evidence < Evidence.CLAIM or (clock.evidence == Evidence.CLAIM and header.uptime > clock.uptime):
                self._revise(camera, header.boot, claimed - header.uptime, Evidence.CLAIM, header.uptime)
        elif clock.evidence == Evidence.GUESS and now - header.uptime < clock.origin:
            self._revise(camera, header.boot, now - header.uptime, Evidence.GUESS, header.uptime)
        return clock

    def save(self, connection: Connection) -> list[int]:
        """Write the revised origins and correct the events that rested on the old ones. Returns their keys."""
        moved: list[int] = []
        for camera, boot in self._unsaved:
            clock = self._known[camera, boot]
            row = {"origin": clock.origin, "evidence": int(clock.evidence), "uptime": clock.uptime}
            connection.execute(insert(boots).prefix_with("OR REPLACE").values(camera=camera, boot=boot, **row))
            moved += _correct(connection, camera, boot, clock)
        return moved

    def committed(self) -> None:
        self._unsaved.clear()
        if len(self._known) > _REMEMBERED:
            self._known.clear()

    def _get(self, camera: str, boot: str) -> Clock:
        if (camera, boot) not in self._known:
            query = select(*boots.c["origin", "evidence", "uptime"]).filter_by(camera=camera, boot=boot)
            with self._database.reading() as connection:
                self._known[camera, boot] = Clock(*connection.execute(query).first() or ())
        return self._known[camera, boot]

    def _revise(self, camera: str, boot: str, origin: float, evidence: int, uptime: float) -> None:
        clock = self._known[camera, boot]
        if evidence != clock.evidence or abs(origin - clock.origin) > _JITTER:
            clock.origin, clock.evidence = origin, evidence
            self._unsaved.add((camera, boot))
        clock.uptime = uptime


def _latest(now: float) -> float:
    """The latest time that a record can truly bear. If our own clock is not set, there is no telling."""
    return now + TOLERANCE if now >= EARLIEST else _FAR_FUTURE


def _correct(connection: Connection, camera: str, boot: str, clock: Clock) -> list[int]:
    """`Clock.place`, for all of a boot's events that are not yet final."""
    of_boot = (events.c.camera == camera) & (events.c.boot == boot)
    reckoned = events.c.uptime + clock.origin
    likeliest = case((func.abs(reckoned - events.c.claimed) <= TOLERANCE, events.c.claimed), else_=reckoned)
    placed = func.max(func.min(likeliest, _latest(time.time())), 0)
    correction = update(events).where(of_boot, events.c.started != placed).values(started=placed)
    moved = list(connection.scalars(correction.returning(events.c.key)))
    if moved:
        started = select(events.c.started).where(events.c.key == event_zones.c.event).scalar_subquery()
        affected = event_zones.c.event.in_(select(events.c.key).where(of_boot))
        connection.execute(update(event_zones).where(affected).values(started=started))
    if clock.evidence == Evidence.STEADY:
        connection.execute(update(events).where(of_boot).values(boot=None))
    return moved
