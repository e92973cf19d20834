"""Detects a login that may not publish under the camera's name.

MQTT 3.1.1 has no way to refuse a message, so a broker acknowledges and drops it. Only its echo shows that it passed.
"""

import logging
import threading
import time
from secrets import token_hex

from stillwatch.mqtt import IncomingMessage, MqttClient
from stillwatch.protocol.commands import Reply
from stillwatch.protocol.topics import Subtopic, Topics
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.status import StatusReport

ECHO_TIMEOUT = 3.0
MAX_LAG = 1.0  # seconds; a broker that is slower than this to acknowledge may be as slow to echo

log = logging.getLogger(__name__)


class AccessCheck(Feature):
    """Watches for the echo of each status."""

    def __init__(self, context: Context, status: StatusReport) -> None:
        self._context, self._status = context, status
        self._echoed_at = 0.0
        self._waiting_since: float | None = None
        context.mqtt.subscribe(context.topics[Subtopic.STATUS], self._on_status, qos=0)

    def tick(self, now: float) -> None:
        context = self._context
        if self._echoed_at >= self._status.published_at:
            if context.access_trouble:
                log.info("The broker now takes this camera's messages.")
            self._waiting_since = context.access_trouble = None
        elif self._waiting_since is None or not context.mqtt.connected or context.mqtt.lag > MAX_LAG:
            self._waiting_since = now
        elif now - self._waiting_since > ECHO_TIMEOUT and not context.access_trouble:
            context.access_trouble = _describe(context.settings)
            log.error("Nothing is being recorded: %s.", context.access_trouble)

    def _on_status(self, message: IncomingMessage) -> None:
        if not message.retained:
            self._echoed_at = time.monotonic()


def check_access(settings: Settings, timeout: float = ECHO_TIMEOUT) -> str | None:
    """Why this login cannot use the camera's topics, or None if it can or the broker cannot be reached.

    It disturbs no running camera: the probe is a reply that nobody waits for. Raises BrokerError for a refused login.
    """
    topic, echoed = Topics(settings.prefix, settings.name)[Subtopic.REPLY], threading.Event()
    probe = Reply(id=token_hex(8), ok=True).encode()
    mqtt = MqttClient(settings.broker)
    mqtt.subscribe(topic, lambda message: echoed.set() if message.payload == probe else None)
    with mqtt:
        sent = mqtt.wait_until_connected(timeout) and mqtt.publish(topic, probe)
        return _describe(settings) if sent and not echoed.wait(timeout) else None


def _describe(settings: Settings) -> str:
    name, user = settings.name, settings.broker.username
    who = f"the login {user!r}" if user else "a client without a login"
    remedy = f"let it read and write {settings.prefix}/{name}/# in the broker's access list"
    if user and user != name:
        remedy += f", or on the private broker run `stillwatch rename {user} {name}` and set the username to {name}"
    return f"{who} may not publish under the name {name!r}; {remedy}"
