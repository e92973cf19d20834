"""Which camera to ask for each missing record, and when to give it up.

A renamed or cloned card holds epochs that another name owns. A record is lost only when its owner does not have it
and no such copy offers it. A lost record that a camera still claims to hold is asked for once in each run: it may have
been refused by an older recorder.
"""

import logging
from collections import defaultdict

from stillwatch.protocol.messages import Span, Status
from stillwatch_host.store import ranges
from stillwatch_host.store.ranges import Ranges
from stillwatch_host.store.receipts import MAX_STREAMS, Receipts, Stream

log = logging.getLogger(__name__)


class Holdings:
    def __init__(self, receipts: Receipts) -> None:
        self._receipts = receipts
        self._offers: defaultdict[str, dict[Stream, Ranges]] = defaultdict(dict)  # beyond the camera's own gaps
        self._lacking: defaultdict[str, dict[Stream, Ranges]] = defaultdict(dict)  # kept only for streams with offers

    def read_status(self, status: Status) -> None:
        camera, receipts = status.camera, self._receipts
        for span in status.held:
            stream, owned = Stream(span.epoch, span.lane), receipts.claim(span.epoch, camera) == camera
            receipts.announce(stream, span.last)
            if not owned or receipts.get(stream).lost:
                self._note_offer(camera, stream, span)
            if owned and span.first > 1:
                self.lacks(camera, stream, ((1, span.first - 1),))

    def wanted(self, camera: str) -> dict[Stream, Ranges]:
        """The missing records that this camera may have."""
        wanted = self._receipts.gaps(camera)
        for stream, offered in self._offers[camera].items():
            if stream not in wanted:
                wanted[stream] = ranges.difference(offered, self._receipts.get(stream).received)
        lacking = self._lacking[camera]
        wanted = {stream: ranges.difference(numbers, lacking.get(stream, ())) for stream, numbers in wanted.items()}
        return {stream: numbers for stream, numbers in wanted.items() if numbers}

    def lacks(self, camera: str, stream: Stream, numbers: Ranges) -> None:
        """The camera cannot send these."""
        if not numbers or not (self._receipts.get(stream).pending or stream in self._offers[camera]):
            return
        owner = self._receipts.claim(stream.epoch, camera)
        if holders := [name for name, offers in self._offers.items() if stream in offers]:
            self._lacking[camera][stream] = ranges.union(self._lacking[camera].get(stream, ()), numbers)
            numbers = self._lacking[owner].get(stream, ())
            for name in holders:
                offered = ranges.difference(self._offers[name][stream], self._lacking[name].get(stream, ()))
                numbers = ranges.difference(numbers, offered)
        elif camera != owner:
            return
        if count := self._receipts.lose(stream, numbers):
            log.warning("Lost %d of %s's records (%s): it cannot send them again.", count, owner, stream.lane)

    def forget(self, camera: str) -> None:
        """What the others lack was judged with this camera in mind, so they are asked again."""
        self._offers.pop(camera, None)
        self._lacking.clear()

    def _note_offer(self, camera: str, stream: Stream, span: Span) -> None:
        offers, offered = self._offers[camera], ranges.union([(span.first, span.last)])
        if not ranges.difference(offered, self._receipts.get(stream).received):
            if offers.pop(stream, None) is not None:
                for lacking in self._lacking.values():
                    lacking.pop(stream, None)
        elif stream in offers or len(offers) < MAX_STREAMS:
            offers[stream] = offered
