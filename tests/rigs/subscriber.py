"""A plain MQTT client that keeps all that it receives. It shares no code with the product."""

import json
import threading
import time
from secrets import token_hex
from typing import NamedTuple

from paho.mqtt.client import CallbackAPIVersion, Client, topic_matches_sub

from tests.rigs.waiting import TIMEOUT, wait_until


class Received(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    at: float
    """On the monotonic clock."""

    @property
    def json(self):
        return json.loads(self.payload)


class Subscriber:
    """Subscribed when it is made, and again after the broker restarts. Topics may hold wildcards throughout."""

    def __init__(self, broker, topic="#", *, username=None, password=None):
        self.received = []
        self._subscribed = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if username:
            client.username_pw_set(username, password)
        if made := getattr(broker, "certificates", None):
            client.tls_set(str(made.ca), str(made.client), str(made.client_key))
        client.reconnect_delay_set(0.05, 0.2)
        client.on_connect = lambda *_: client.subscribe(topic, qos=1)
        client.on_subscribe = lambda *_: self._subscribed.set()
        client.on_disconnect = lambda *_: self._subscribed.clear()
        client.on_message = lambda _client, _data, message: self.received.append(
            Received(message.topic, message.payload, bool(message.retain), time.monotonic())
        )
        client.connect(broker.host, broker.port)
        client.loop_start()
        self.wait_until_subscribed()

    def wait_until_subscribed(self):
        wait_until(self._subscribed.is_set, "the subscription")

    def on(self, topic):
        """What has arrived on this topic, oldest first."""
        if "+" in topic or "#" in topic:
            return [message for message in list(self.received) if topic_matches_sub(topic, message.topic)]
        return [message for message in list(self.received) if message.topic == topic]

    def payloads(self, topic):
        return [message.payload for message in self.on(topic)]

    def latest(self, topic):
        """The last payload, or None."""
        return next(reversed(self.payloads(topic)), None)

    def wait_for(self, topic, matching=None, timeout=TIMEOUT):
        """The first message, past or future, that has this payload or satisfies this function."""
        fits = matching if callable(matching) else lambda message: matching in (None, message.payload)
        return wait_until(
            lambda: next(filter(fits, self.on(topic)), None),
            lambda: f"a match on {topic}, whose latest is {self.latest(topic)!r:.1000}",
            timeout,
        )

    def clear(self):
        self.received.clear()

    def publish(self, topic, payload, *, retain=False, wait=True):
        """A dict is sent as JSON."""
        sent = self._client.publish(topic, json.dumps(payload) if isinstance(payload, dict) else payload, 1, retain)
        if wait:
            sent.wait_for_publish(TIMEOUT)

    def ask(self, camera, command, *, prefix="stillwatch", **arguments):
        """Send a command to a camera, and return its reply as a dict."""
        request = token_hex(4)
        self.publish(f"{prefix}/{camera}/command", {"id": request, "command": command, **arguments})
        return self.wait_for(f"{prefix}/{camera}/reply", lambda reply: reply.json.get("id") == request).json

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()
