"""The interface between the main loop and its plug-ins."""

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch_edge.cameras import Capture


class Feature:
    """One feature of the daemon. It overrides the hooks that it needs, and acts through the `Context`.

    Every hook runs on the main loop's thread and must return quickly: slow work belongs on a `Worker`.
    A feature subscribes to topics in `__init__` or `start`; those handlers run on the MQTT network thread.
    """

    trouble: str | None = None
    """A sentence for `status`, for as long as something is wrong."""

    def start(self) -> None:
        """Before the camera and the MQTT client start."""

    def connected(self) -> None:
        """After every connection to the broker, which may have lost what was retained: publish it again."""

    def changed(self) -> None:
        """`Context.settings` or `Context.armed` has changed."""

    def frame(self, capture: Capture, result: Result) -> None:
        """For each frame, after `event`. While the camera is disarmed, the result has no motion and no events."""

    def event(self, event: Event, event_id: str) -> None:
        """An event started, changed or ended, and was published. An end may come without a frame."""

    def deleted(self, event_ids: frozenset[str]) -> None:
        """A user has deleted these events: forget their pictures."""

    def tick(self, now: float) -> None:
        """Four times a second, with or without frames. `now` is monotonic."""

    def stop(self) -> None:
        """After the last event, while the journal and MQTT still work. After SIGTERM, all features share 1 s."""
