"""Numbered records for the recorder, and a buffer of the latest events for resending.

The node subscribes to nothing, so a recorder cannot request missing records, and a PUBACK does not prove that a
recorder was listening. The node therefore resends the whole buffer on connecting, and one event with each status.
The recorder ignores duplicates.
"""

from binascii import hexlify
from os import urandom

from micropython import const

from .clock import as_date, as_seconds
from .mqtt import MqttClient
from .settings import Settings

MAX_KEPT_EVENTS = const(12)


class Records:
    def __init__(self, settings: Settings, mqtt: MqttClient) -> None:
        self.epoch = hexlify(urandom(8)).decode()
        self.last = 0
        self._mqtt = mqtt
        self._live_topic, self._late_topic = settings.topic("record"), settings.topic("backlog")
        self._kept: list[list[bytes]] = []
        self._resend_index = 0

    def add(self, kind: str, stamp: tuple[int, int], fields: str, body: bytes = b"", late: bool = False) -> bytes:
        """Number a record and send it. `fields` is the inside of a JSON object."""
        self.last += 1
        header = '{"v":1,"kind":"%s","lane":"events","epoch":"%s","number":%d,' % (kind, self.epoch, self.last)
        when = '"boot":"%s","uptime":%s,"time":"%s",' % (self.epoch, as_seconds(stamp[0]), as_date(stamp[1]))
        record = (header + when + fields + "}\n").encode() + body
        self._mqtt.publish(self._late_topic if late else self._live_topic, record)
        return record

    def keep(self, event: list[bytes]) -> None:
        self._kept.append(event)
        if len(self._kept) > MAX_KEPT_EVENTS:
            self._kept.pop(0)

    def resend(self, events: int) -> None:
        """Resend this many buffered events, round-robin from the newest."""
        for _ in range(min(events, len(self._kept))):
            self._resend_index = (self._resend_index - 1) % len(self._kept)
            for record in self._kept[self._resend_index]:
                self._mqtt.publish(self._late_topic, record)
