"""Notices when the camera no longer sees the view that it learned, and says why."""

from stillwatch.detection.canvas import Floats
from stillwatch.events import Tamper

PATIENCE = 3.0  # seconds for which the view may be lost
VISITOR_PATIENCE = 15.0  # and if it was a visitor who came up to the camera
APPROACH = 1.0  # seconds of motion, just before the loss, that make it so
TURNED_SECONDS = 10.0  # how long a turned camera says so, while it learns its new view
BLANK = 1.0  # the mean step between neighbouring pixels, beyond noise, below which a picture shows nothing
BRIGHT = 160.0


class TamperWatch:
    def __init__(self) -> None:
        self.state: Tamper | None = None
        self._since = 0.0
        self._deadline: float | None = None
        self._visited_since: float | None = None

    @property
    def obscured(self) -> bool:
        return self.state in ("covered", "blinded")

    def observe(self, planes: Floats, time: float, lost: bool, visited: bool) -> Tamper | None:
        """Returns the kind of tampering, on the frame in which it becomes certain."""
        if self.state == "turned" and time - self._since >= TURNED_SECONDS:
            self.state = None
        if not lost:
            self._deadline = None
            self._visited_since = (self._visited_since or time) if visited else None
        elif self._deadline is None:
            approached = self._visited_since is not None and time - self._visited_since >= APPROACH
            self._deadline = time + (VISITOR_PATIENCE if approached else PATIENCE)
        elif time >= self._deadline:
            self._deadline, self._visited_since, self._since = None, None, time
            self.state = "turned" if _detail(planes) > BLANK else "blinded" if planes[0].mean() > BRIGHT else "covered"
            return self.state
        return None

    def sees_again(self, planes: Floats) -> bool:
        if _detail(planes) > 1.5 * BLANK:
            self.state = None
        return self.state is None


def _detail(planes: Floats) -> float:
    """Noise steps as far to the next pixel as to any other, and a smooth glow has no bends: neither counts."""
    luma = planes[0]
    near, far = (abs(luma[:, : -2 * n] - 2 * luma[:, n:-n] + luma[:, 2 * n :]).mean() for n in (1, 4))
    return float(far - near)
