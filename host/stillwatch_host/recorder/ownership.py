"""Which camera owns each epoch, since a renamed or cloned card may hold it too.

An epoch's events are filed under its owner, and only what its owner lacks can be lost. The first camera to be heard
with an epoch owns it. If that camera only inherited the epoch, the one that made it takes it back, with its events.
"""

from collections.abc import Callable

from stillwatch.protocol.messages import Status
from stillwatch.protocol.wire import LANES
from stillwatch_host.recorder.feed import Feed, StoreChanged
from stillwatch_host.store.history import History
from stillwatch_host.store.receipts import Receipts, Stream


class Ownership:
    def __init__(
        self,
        receipts: Receipts,
        history: History,
        feed: Feed,
        *,
        is_listed: Callable[[str], bool],
        is_silent: Callable[[str], bool],
    ) -> None:
        self._receipts, self._history, self._feed = receipts, history, feed
        self._is_listed, self._is_silent = is_listed, is_silent

    def read_status(self, status: Status, *, retained: bool) -> None:
        camera, receipts = status.camera, self._receipts
        for epoch, inherited in ({span.epoch: span.inherited for span in status.held} | {status.epoch: None}).items():
            owner = receipts.claim(epoch, camera)
            if owner != camera:
                if retained:  # it may be from before a rename
                    continue
                if not inherited and receipts.is_inherited(epoch):
                    if self._history.move_epoch(epoch, owner, camera):
                        self._feed.announce(StoreChanged())
                elif not self._takes_over(status, epoch, owner):
                    continue
                receipts.transfer(epoch, camera)
            receipts.set_inherited(epoch, bool(inherited))

    def _takes_over(self, status: Status, epoch: str, owner: str) -> bool:
        if epoch == status.epoch or not self._is_listed(owner):
            return True
        if not self._is_silent(owner):
            return False
        # A former name never comes back. A copy that got as far as the owner did can say what is lost in its place.
        lasts = {span.lane: span.last for span in status.held if span.epoch == epoch}
        receipts = {lane: self._receipts.get(Stream(epoch, lane)) for lane in LANES}
        is_complete = all(receipt.announced <= lasts.get(lane, 0) for lane, receipt in receipts.items())
        return is_complete and any(receipt.pending for receipt in receipts.values())
