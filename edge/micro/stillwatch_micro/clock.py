"""Time in integer milliseconds. A board's ticks wrap, its floats have seven digits, and its clock may be unset."""

from time import gmtime, sleep_ms, ticks_diff, ticks_ms, time_ns  # type: ignore[attr-defined]


class Stopwatch:
    """For spans of up to six days."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._start = ticks_ms()

    def read(self) -> int:
        """Milliseconds."""
        elapsed: int = ticks_diff(ticks_ms(), self._start)
        return elapsed

    def lap(self) -> int:
        """Read and restart, losing no time in between."""
        previous = self._start
        self.restart()
        elapsed: int = ticks_diff(self._start, previous)
        return elapsed

    def sleep_until(self, milliseconds: int) -> None:
        sleep_ms(max(0, milliseconds - self.read()))


class Clock:
    """Uptime and wall-clock time. Read it at least every six days, or the ticks wrap."""

    def __init__(self) -> None:
        self._stopwatch = Stopwatch()
        self._uptime = 0

    def stamp(self, ago: int = 0) -> tuple[int, int]:
        """(uptime, wall-clock time) as of `ago` milliseconds ago. The recorder uses uptime if the clock is wrong."""
        self._uptime += self._stopwatch.lap()
        return self._uptime - ago, time_ns() // 1_000_000 - ago


def as_seconds(milliseconds: int) -> str:
    return ("-" if milliseconds < 0 else "") + "%d.%03d" % divmod(abs(milliseconds), 1000)


def as_date(milliseconds: int) -> str:
    """ISO 8601. Boards count from 1970 or from 2000, and cannot represent a time before that."""
    seconds, rest = divmod(max(milliseconds, 0), 1000)
    return "%04d-%02d-%02dT%02d:%02d:%02d" % gmtime(seconds)[:6] + ".%03dZ" % rest
