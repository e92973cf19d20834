"""The statements that correct events' start times. `clocks` decides when, and explains why."""

import time

from sqlalchemy import ColumnElement, Connection, Double, Executable, Text, bindparam, case, func, select, update

from stillwatch_host.store.schema import events

TOLERANCE = 2.0  # seconds by which a camera's clock may differ from ours and still be believed
EARLIEST = 1_735_689_600  # 2025: a clock that reads less has not been set
_DAY = 86_400
_FAR_FUTURE = 4_102_444_800  # 2100

# Built once: making a statement costs several times as much as running it, and each new camera runs several.
_LATEST, _ORIGIN, _SHIFT = (bindparam(name, type_=Double) for name in ("latest", "origin", "shift"))
_BOOT = bindparam("boot_id", type_=Text)
_OF_CAMERA = events.c.camera == bindparam("name")
_OF_BOOT = _OF_CAMERA & (events.c.boot == _BOOT)
_OF_THIS_RUN = events.c.key > bindparam("last_key")
_UNSETTLED = _OF_CAMERA & (events.c.boot > "")  # as a range, this picks their index
_BY_ORIGIN = events.c.uptime + _ORIGIN
_AGREES = func.abs(_BY_ORIGIN - events.c.claimed) <= TOLERANCE
_STAMPED_LATER = events.c.claimed > events.c.started + _DAY


def _set_times(which: ColumnElement[bool], started: ColumnElement[float], **values: object) -> Executable:
    # A time is never pulled back to the present, which would lose it if the host's clock is the one that is behind.
    started = func.max(func.min(started, func.max(events.c.started, _LATEST)), 0)
    change = update(events).where(which, events.c.started != started).values(started=started, **values)
    return change.returning(events.c.key)


_REDATE = _set_times(_OF_BOOT, case((_AGREES, events.c.claimed), else_=_BY_ORIGIN))
_SHIFT_UNSETTLED = _set_times(
    _OF_BOOT, case((_AGREES, events.c.claimed), (_OF_THIS_RUN, events.c.started + _SHIFT), else_=events.c.started)
)
_SETTLE = update(events).where(_OF_BOOT, _AGREES, events.c.started == events.c.claimed).values(boot=None)
_SHIFT_SETTLED = _set_times(
    _OF_THIS_RUN
    & _OF_CAMERA
    & events.c.boot.is_(None)
    & (2 * func.abs(_BY_ORIGIN - events.c.started) <= func.abs(_SHIFT)),
    events.c.started + _SHIFT,
    boot=_BOOT,
)
_SET_WRONGLY = select(events.c.boot).where(_UNSETTLED, events.c.claimed > _LATEST, events.c.started <= _LATEST)
_DROP_STAMPS = (
    update(events).where(_UNSETTLED, _STAMPED_LATER, events.c.boot.in_(_SET_WRONGLY.correlate(None))).values(claimed=0)
)
_RESTORE_STAMPS = _set_times(
    _UNSETTLED
    & (events.c.boot != _BOOT)
    & events.c.claimed.between(EARLIEST, _LATEST)
    & ((events.c.started > _LATEST) | _STAMPED_LATER),
    events.c.claimed,
)


def latest(now: float) -> float:
    """The latest time that a record can truly bear. If our own clock is not set, there is no telling."""
    return now + TOLERANCE if now >= EARLIEST else _FAR_FUTURE


class Redating:
    """Corrects events within one transaction. A boot is a camera's name and the id of its monotonic clock."""

    def __init__(self, connection: Connection, last_key: int) -> None:
        """Events after `last_key` were stored in this run of the recorder."""
        self.moved: set[int] = set()
        """The keys of the events whose times have changed."""
        self._connection, self._last_key = connection, last_key

    def redate(self, boot: tuple[str, str], origin: float) -> None:
        """Unsettled events take their stamps where the origin agrees, and are dated by the origin where not."""
        self._run(_REDATE, boot, origin=origin)

    def shift_unsettled(self, boot: tuple[str, str], origin: float, shift: float) -> None:
        """Unsettled events take their stamps where the origin agrees. Where not, those of this run are shifted."""
        self._run(_SHIFT_UNSETTLED, boot, origin=origin, shift=shift)

    def settle(self, boot: tuple[str, str], origin: float) -> None:
        self._run(_SETTLE, boot, origin=origin)

    def shift_settled(self, boot: tuple[str, str], before: float, after: float) -> None:
        """Follow a change of origin. They keep their stamps, and are unsettled again, in case it is a wrong one."""
        self._run(_SHIFT_SETTLED, boot, origin=before, shift=after - before)

    def restore_stamps(self, boot: tuple[str, str]) -> None:
        """Both clocks are right now, so give their stamps to the events of earlier boots that the host misdated.

        Those are in the future, or days before their stamps: a camera that has lost the time is behind, not ahead.
        But one that was set wrongly may be ahead, which shows in stamps that are still to come. Those are dropped.
        """
        self._run(_DROP_STAMPS, boot)
        self._run(_RESTORE_STAMPS, boot)

    def _run(self, statement: Executable, boot: tuple[str, str], **values: float) -> None:
        common = {"name": boot[0], "boot_id": boot[1], "last_key": self._last_key, "latest": latest(time.time())}
        result = self._connection.execute(statement, common | values)
        if result.returns_rows:
            self.moved.update(result.scalars())
