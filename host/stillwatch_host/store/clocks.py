"""Clock offset estimation: gives events the right time, whichever wall clock was wrong.

Each record carries a reading of the camera's monotonic clock. That clock's origin, the host time at which it read zero,
dates every event of that boot. If the camera's own stamp agrees, the event keeps that stamp, and its time is settled.

Otherwise one of the two clocks is wrong. The host's is believed, but the event stays open to correction:

- it takes its stamp as soon as the host's clock comes to agree with it;
- it moves with the host's clock if that is set while the recorder runs.

A settled time moves only if both clocks are then set by the same amount, as when they are one machine's.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from sqlalchemy import bindparam, func, insert, select

from stillwatch.protocol.messages import Status
from stillwatch.protocol.records import Header
from stillwatch_host.store.database import Database
from stillwatch_host.store.redating import EARLIEST, TOLERANCE, Redating, latest
from stillwatch_host.store.schema import boots, events

_JITTER = 0.5
_MAX_CACHED = 5_000
_FIND = select(*boots.c["origin", "evidence", "uptime"]).filter_by(camera=bindparam("camera"), boot=bindparam("boot"))
_SAVE = insert(boots).prefix_with("OR REPLACE")


class OriginSource(IntEnum):
    """The source of an origin estimate, from least to most reliable. Stored in `boots.evidence`."""

    GUESS = 0  # no plausible camera time and no live status: the latest record is dated to its arrival
    CAMERA_CLOCK = 1  # the camera's latest plausible time
    ONE_STATUS = 2  # a live status, which may have been held up on its way
    CONFIRMED = 3  # two statuses that agree


@dataclass(slots=True)
class Clock:
    origin: float = math.inf
    source: int = OriginSource.GUESS
    uptime: float = -math.inf
    saved_source: int = OriginSource.GUESS
    from_our_clock: bool = False
    """The origin was read from the host's clock since the recorder started."""
    last_status: tuple[float, float] | None = None
    """The uptime of the previous live status, and the origin that it implied."""
    agreement: tuple[float, float] | None = None
    """When the two clocks last agreed: the origin, and the host's offset."""
    agrees: bool = False
    """They did in the latest status, and no stamp since then was in the future."""

    def event_time(self, reported: float, uptime: float, now: float) -> float:
        """The corrected time, clamped to between 1970 and now: a future event would stay at the top of every list."""
        estimated = self.origin + uptime
        return max(min(reported if abs(estimated - reported) <= TOLERANCE else estimated, latest(now)), 0)

    def settles(self, started: float, reported: float) -> bool:
        """Whether both clocks vouch for an event's time."""
        return self.source >= OriginSource.ONE_STATUS and started == reported


def host_offset() -> float:
    """The wall clock less the time since boot. It changes only when the clock is set, and not in a suspend."""
    return time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clocks:
    def __init__(self, database: Database, offset: Callable[[], float] = host_offset) -> None:
        self._database = database
        self._read_offset = offset
        self._offset = offset()
        self._known: dict[tuple[str, str], Clock] = {}
        self._unsaved: set[tuple[str, str]] = set()
        self._newly_agreed: set[tuple[str, str]] = set()
        self._set_together: dict[tuple[str, str], tuple[float, float]] = {}  # the origin before and after
        with database.reading() as connection:
            self._last_key: int = connection.scalar(select(func.max(events.c.key))) or 0

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved or self._newly_agreed or self._set_together or self._step())

    def observe_status(self, camera: str, status: Status, now: float) -> None:
        """Learn from a status that has just been sent; never from a retained one."""
        if now < EARLIEST or self._step():
            return
        boot = camera, status.boot
        clock, origin = self._get(*boot), now - status.uptime
        previous, clock.last_status = clock.last_status, (status.uptime, origin)
        if previous and abs(previous[1] - origin) < _JITTER:
            if status.uptime - previous[0] < 2 * _JITTER:
                clock.last_status = previous  # too close together to show that neither was held up
            else:
                self._revise(*boot, min(previous[1], origin), OriginSource.CONFIRMED, status.uptime)
        elif clock.source < OriginSource.ONE_STATUS or origin < clock.origin:  # delay only ever makes it later
            self._revise(*boot, origin, max(clock.source, OriginSource.ONE_STATUS), status.uptime)
        if agrees := abs(now - status.time.timestamp()) <= TOLERANCE:
            self._note_agreement(boot, clock, origin)
        clock.agrees = agrees

    def read(self, camera: str, header: Header, now: float) -> Clock:
        """Update the estimate from a record's header, and return the clock of that boot."""
        clock, reported = self._get(camera, header.boot), header.time.timestamp()
        clock.agrees &= reported < latest(now)
        if EARLIEST < reported < latest(now):
            if clock.source < OriginSource.CAMERA_CLOCK or (
                clock.source == OriginSource.CAMERA_CLOCK and header.uptime > clock.uptime
            ):
                self._revise(camera, header.boot, reported - header.uptime, OriginSource.CAMERA_CLOCK, header.uptime)
        elif clock.source == OriginSource.GUESS and now - header.uptime < clock.origin:
            self._revise(camera, header.boot, now - header.uptime, OriginSource.GUESS, header.uptime)
        return clock

    def save(self) -> list[int]:
        """Write the revised origins and correct the events that rested on the old ones. Returns their keys."""
        step = self._step()
        stepped = {boot for boot, clock in self._known.items() if step and clock.from_our_clock}
        with self._database.writing() as connection:
            redating = Redating(connection, self._last_key)
            for boot in self._unsaved | stepped:
                clock = self._known[boot]
                shift = step * (boot in stepped)
                origin = clock.origin + shift
                row = {"origin": origin, "evidence": int(clock.source), "uptime": clock.uptime}
                connection.execute(_SAVE, {"camera": boot[0], "boot": boot[1], **row})
                if clock.saved_source < OriginSource.CONFIRMED:
                    redating.redate(boot, origin)
                else:  # monotonic clocks drift, and stand still in a suspend, so a new origin says little of the past
                    redating.shift_unsettled(boot, origin, shift)
                if clock.source >= OriginSource.ONE_STATUS:
                    redating.settle(boot, origin)
            for boot, (before, after) in self._set_together.items():
                redating.shift_settled(boot, before, after)
            for boot in self._newly_agreed:
                redating.restore_stamps(boot)

        self._offset += step
        for boot in stepped:
            self._known[boot].origin += step
            self._known[boot].last_status = None
        for boot in self._unsaved:
            self._known[boot].saved_source = self._known[boot].source
        self._unsaved, self._newly_agreed, self._set_together = set(), set(), {}
        if len(self._known) > _MAX_CACHED:
            self._known.clear()
        return list(redating.moved)

    def _step(self) -> float:
        """By how much the host's clock has been set since the last `save`."""
        step = self._read_offset() - self._offset
        return step if abs(step) > TOLERANCE else 0

    def _note_agreement(self, boot: tuple[str, str], clock: Clock, origin: float) -> None:
        if not clock.agrees:
            self._newly_agreed.add(boot)
            self._unsaved.add(boot)  # its own events may be waiting to take their stamps
        if clock.agreement:
            before, offset = clock.agreement
            if offset != self._offset and abs(origin - before - (self._offset - offset)) <= 2 * TOLERANCE:
                self._set_together[boot] = before, origin
        clock.agreement = origin, self._offset

    def _get(self, camera: str, boot: str) -> Clock:
        if (camera, boot) not in self._known:
            with self._database.reading() as connection:
                row = connection.execute(_FIND, {"camera": camera, "boot": boot}).first()
            self._known[camera, boot] = Clock(row.origin, row.evidence, row.uptime, row.evidence) if row else Clock()
        return self._known[camera, boot]

    def _revise(self, camera: str, boot: str, origin: float, source: int, uptime: float) -> None:
        clock = self._known[camera, boot]
        if source != clock.source or abs(origin - clock.origin) > _JITTER:
            clock.origin, clock.source = origin, source
            self._unsaved.add((camera, boot))
        clock.uptime, clock.from_our_clock = uptime, source != OriginSource.CAMERA_CLOCK
