"""Counts refused messages by camera and reason, with rate-limited logging."""

import logging
import threading
import time
from typing import Literal, NamedTuple

from stillwatch.errors import MessageError, NewerMessageError, PictureError

log = logging.getLogger(__name__)

Reason = Literal["malformed", "newer", "picture", "oversized", "flood", "name"]
UNKNOWN_CAMERA = ""
_LOG_SECONDS = 60


class Refusal(NamedTuple):
    camera: str
    """Empty if the name itself was refused."""
    reason: Reason
    messages: int
    """Since the recorder started."""
    latest: str
    time: float


class Refusals:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[tuple[str, Reason], Refusal] = {}
        self._logged: dict[Reason, float] = {}

    def all(self) -> list[Refusal]:
        with self._lock:
            return sorted(self._counts.values())

    def count(self, camera: str, reason: Reason, detail: str) -> None:
        now = time.time()
        with self._lock:
            before = self._counts.get((camera, reason))
            self._counts[camera, reason] = Refusal(camera, reason, before.messages + 1 if before else 1, detail, now)
            if abs(now - self._logged.get(reason, 0)) > _LOG_SECONDS:
                self._logged[reason] = now
                log.warning("Refused a message from %s: %s.", camera or "an unknown camera", detail)

    def count_error(self, camera: str, error: MessageError) -> None:
        reasons: dict[type[MessageError], Reason] = {NewerMessageError: "newer", PictureError: "picture"}
        self.count(camera, reasons.get(type(error), "malformed"), str(error))
