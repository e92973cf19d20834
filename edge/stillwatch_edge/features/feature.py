"""What the daemon is made of."""

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch_edge.cameras import Capture


class Feature:
    """One feature of the daemon. It overrides the hooks that it needs, and acts through the `Station`.

    Every hook runs on the main loop's thread and must return quickly: slow work belongs on a thread of the part's
    own. A part subscribes to topics in `__init__` or `start`; those handlers run on the network's thread.
    """

    trouble: str | None = None
    """A sentence for `status`, for as long as something is wrong."""

    def start(self) -> None:
        """Before the camera and the link start."""

    def connected(self) -> None:
        """After every connection to the broker, which may have lost what was retained: publish it again."""

    def changed(self) -> None:
        """`Station.settings` or `Station.armed` has changed."""

    def frame(self, capture: Capture, result: Result) -> None:
        """For each frame, after `event`. While the camera is disarmed, the result has no motion and no events."""

    def event(self, event: Event, event_id: str) -> None:
        """An event started, changed or ended, and was published. An end may come without a frame."""

    def tick(self, now: float) -> None:
        """Four times a second while the main loop turns, with frames or without. `now` is monotonic."""

    def stop(self) -> None:
        """After the last event has ended, while the journal and the link still work. After SIGTERM they share 1 s."""
