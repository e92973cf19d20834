"""Tamper detection: the landmarks are lost for some time, and the picture's detail and brightness say why."""

from stillwatch.detection.buffers import Floats
from stillwatch.events.types import Tamper

TIMEOUT = 3.0  # seconds for which the view may be lost
OCCLUSION_TIMEOUT = 15.0  # seconds for which it may be lost if an object came up to the lens
APPROACH = 1.0  # seconds of motion, just before the loss, that count as coming up to the lens
TURNED_SECONDS = 10.0  # how long a turned camera says so, while it learns its new view
BLANK, BLANK_SHARE = 0.25, 0.004  # a picture with less detail than this, plus a share of its brightness, is blank
CLEARLY = 1.3  # it needs this many times as much to be a view again
BRIGHT = 160.0


class TamperDetector:
    def __init__(self) -> None:
        self.state: Tamper | None = None
        self._since = 0.0
        self._deadline: float | None = None
        self._visited_since: float | None = None

    def observe(self, planes: Floats, time: float, lost: bool, visited: bool) -> bool:
        """Bring `state` up to date. Returns whether the camera now has another view than the one that it learned."""
        if self.state == "turned" and time - self._since >= TURNED_SECONDS:
            self.state = None
        if self.state in ("covered", "blinded") and _diagnose(planes, CLEARLY) == "turned":
            self.state = self._deadline = None
            return True
        if not lost:
            self._deadline = None
            self._visited_since = (self._visited_since or time) if visited else None
        elif self._deadline is None:
            approached = self._visited_since is not None and time - self._visited_since >= APPROACH
            self._deadline = time + (OCCLUSION_TIMEOUT if approached else TIMEOUT)
        elif time >= self._deadline:
            self.state, self._since, self._deadline, self._visited_since = _diagnose(planes, 1.0), time, None, None
            return True
        return False


def _diagnose(planes: Floats, margin: float) -> Tamper:
    luma = planes[0]
    brightness = luma.sum() / ((luma > 0).sum() + 1)
    # Noise bends the picture as much over one pixel as over four, and a smooth glow hardly at all: neither is detail.
    if _curvature(luma, 4) - _curvature(luma, 1) > margin * (BLANK + BLANK_SHARE * brightness):
        return "turned"
    return "blinded" if brightness > BRIGHT else "covered"


def _curvature(luma: Floats, step: int) -> float:
    """The mean second difference along the rows. Pure black is left out: it is a privacy zone or a letterbox bar."""
    left, middle, right = luma[:, : -2 * step], luma[:, step:-step], luma[:, 2 * step :]
    seen = left * middle * right > 0
    return float(abs(left - 2 * middle + right).sum(where=seen) / (seen.sum() + 1))
