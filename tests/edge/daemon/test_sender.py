"""Pacing of live records."""

from stillwatch.mqtt import MqttClient
from stillwatch.settings.broker import BrokerSettings
from stillwatch_edge.daemon.sender import WINDOW, LiveSender
from tests.rigs.waiting import wait_until


def test_events_and_then_snapshots_pass_a_clip_that_waits_for_the_broker(broker, subscriber, cleanup):
    mqtt = cleanup.enter_context(MqttClient(BrokerSettings.from_url(broker.url)))
    assert mqtt.wait_until_connected(60)
    sender = LiveSender(mqtt, "record")
    broker.freeze()
    for number in range(1, 21):
        sender.send("clips", number, b"c" * WINDOW)
    wait_until(lambda: mqtt.lag)
    sender.send("snapshots", 1, b"s")
    sender.send("events", 1, b"e")
    assert sender.first_queued("clips") == 1
    broker.thaw()

    wait_until(lambda: len(subscriber.received) == 22)
    assert b"".join(payload[:1] for payload in subscriber.payloads("record")) == b"ces" + b"c" * 19
