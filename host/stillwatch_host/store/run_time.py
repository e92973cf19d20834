"""Run time: the clock by which retention ages events, which no fault of the system's clock can advance.

It counts the time for which the recorder has run. A short stop counts too if a camera stayed up throughout, since that
camera's uptime shows how long the stop really was.
"""

import math
from collections.abc import Callable

from sqlalchemy import select, update

from stillwatch_host.store import Store
from stillwatch_host.store.schema import RUN_TIME, events, retention

SAVE_SECONDS = 60  # a host may live on an SD card
MAX_STOP = 3 * 86_400  # counting a longer one would delete much at once, as in a backup that is being looked at


class RunTime:
    """Make it before the recorder starts, while the cameras' stored statuses are still those from before the stop."""

    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._store = store
        self._clock = clock
        self._counted_at = clock()
        with store.database.reading() as connection:
            run_time = connection.execute(select(RUN_TIME)).scalar_one()
        # The run time at which each camera's uptime was zero.
        self._origins = {boot: run_time - uptime for boot, uptime in self._uptimes().items()}

    def advance(self) -> None:
        if (elapsed := self._clock() - self._counted_at) < SAVE_SECONDS:
            return
        self._counted_at += elapsed  # first, so that on a full disk the next pass gets as far as deleting
        uptimes = self._uptimes()
        by_cameras = [self._origins[boot] + uptime for boot, uptime in uptimes.items() if boot in self._origins]
        with self._store.database.writing() as connection:
            counted = connection.execute(select(RUN_TIME)).scalar_one() + elapsed
            run_time = max(each for each in (counted, *by_cameras) if each <= counted + MAX_STOP)
            connection.execute(update(retention).values(run_time=run_time))
        self._origins = {
            boot: min(self._origins.get(boot, math.inf), run_time - uptime) for boot, uptime in uptimes.items()
        }

    def trust_clock(self, now: float) -> None:
        """Make each event at least as old in run time as it is by the calendar."""
        by_calendar = RUN_TIME - (now - events.c.started)
        with self._store.database.writing() as connection:
            connection.execute(update(events).where(events.c.received > by_calendar).values(received=by_calendar))

    def _uptimes(self) -> dict[tuple[str, str], float]:
        """By camera and boot. A silent camera's is out of date."""
        return {
            (camera.name, camera.status["boot"]): camera.status["uptime"]
            for camera in self._store.cameras.all()
            if camera.status and camera.last_seen and not camera.silent
        }
