"""Numbered records for the recorder, and a memory of the latest events.

The node subscribes to nothing, so no recorder can ask it for what is lacking, and a broker's acknowledgement does not
show that one was listening. So it repeats what it keeps: all of it on connecting, then one event with each status.
The recorder ignores the records that it has.
"""

from binascii import hexlify
from os import urandom

from micropython import const

from .clock import as_date, as_seconds
from .link import Link
from .settings import Settings

KEPT_EVENTS = const(12)


class Records:
    def __init__(self, settings: Settings, link: Link) -> None:
        self.epoch = hexlify(urandom(8)).decode()
        self.last = 0
        self._link = link
        self._live_topic, self._late_topic = settings.topic("record"), settings.topic("backlog")
        self._kept: list[list[bytes]] = []
        self._turn = 0

    def add(self, kind: str, stamp: tuple[int, int], fields: str, body: bytes = b"", late: bool = False) -> bytes:
        """Number a record and send it. `fields` is the inside of a JSON object."""
        self.last += 1
        header = '{"v":1,"kind":"%s","lane":"events","epoch":"%s","number":%d,' % (kind, self.epoch, self.last)
        when = '"boot":"%s","uptime":%s,"time":"%s",' % (self.epoch, as_seconds(stamp[0]), as_date(stamp[1]))
        record = (header + when + fields + "}\n").encode() + body
        self._link.publish(self._late_topic if late else self._live_topic, record)
        return record

    def keep(self, event: list[bytes]) -> None:
        self._kept.append(event)
        if len(self._kept) > KEPT_EVENTS:
            self._kept.pop(0)

    def repeat(self, events: int) -> None:
        """Newest first, and round again."""
        for _ in range(min(events, len(self._kept))):
            self._turn = (self._turn - 1) % len(self._kept)
            for record in self._kept[self._turn]:
                self._link.publish(self._late_topic, record)
