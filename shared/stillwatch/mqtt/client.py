"""MQTT client that reconnects, and reports why a connection failed.

There is no offline queue: `publish` fails at once while disconnected, so no stale message follows a reconnection.
Publish current state from an `on_connect` callback.
"""

import logging
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from secrets import token_hex
from typing import NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from stillwatch.errors import BrokerError
from stillwatch.mqtt.connection import Connection
from stillwatch.mqtt.tls import tls_context
from stillwatch.settings.broker import BrokerSettings
from stillwatch.system.text import printable

KEEPALIVE = 10  # seconds
MAX_FILTERS = 8  # in one SUBSCRIBE packet, as AWS IoT demands
MIN_RETRY_DELAY, MAX_RETRY_DELAY = 0.1, 5.0  # seconds; the exponential backoff runs between them
_LOGIN_REFUSED = ("Bad user name or password", "Not authorized")
_CERTIFICATE_DATES = (9, 10)  # OpenSSL's "not yet valid" and "expired": what a clock at 1970 causes

log = logging.getLogger(__name__)


class IncomingMessage(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    """It is a retained message, published before we subscribed."""


_Handler = Callable[[IncomingMessage], object]


class MqttClient:
    """Connects in the background, and again whenever the connection is lost.

    Handlers run on the network thread, one at a time; an exception in one is logged and harms nothing else.
    A refused login or certificate is fatal (see `check`), unless `retry_forever` is set or an earlier
    connection was accepted.
    """

    def __init__(
        self,
        broker: BrokerSettings,
        *,
        client_id: str | None = None,
        will: tuple[str, bytes] | None = None,
        retry_forever: bool = False,
        max_payload: int | None = None,
        keepalive: int = KEEPALIVE,
        max_retry_delay: float = MAX_RETRY_DELAY,
    ) -> None:
        """`will` is a topic and the payload that the broker retains there if the connection is lost.

        A payload over `max_payload` is dropped: a broker hangs up on one that passes its own limit.
        """
        self.broker = broker
        self.trouble: str | None = None
        """Why there is no connection, as a sentence."""
        self._client_id = client_id or f"stillwatch-{token_hex(6)}"
        self._will = will
        self._max_payload = max_payload
        self._oversized_topics: set[str] = set()
        self._keepalive, self._max_retry_delay = keepalive, max_retry_delay
        self._password = broker.read_password()
        self._tls = tls_context(broker) if broker.tls else None
        self._subscriptions: dict[str, int] = {}  # the QoS of each filter
        self._handlers: defaultdict[str, list[_Handler]] = defaultdict(list)
        self._connect_callbacks: list[Callable[[], object]] = []
        self._changed = threading.Condition()
        self._connection: Connection | None = None
        self._failure: BrokerError | None = None
        self._retry_forever, self._stopping = retry_forever, False

    def subscribe(self, topic_filter: str, handler: _Handler, *, qos: int = 1) -> None:
        """Subscribe after every connection. Call this before `start`."""
        self._subscriptions[topic_filter] = max(qos, self._subscriptions.get(topic_filter, 0))
        self._handlers[topic_filter].append(handler)

    def on_connect(self, callback: Callable[[], object]) -> None:
        """Call this function after every connection, once the subscriptions are in force."""
        self._connect_callbacks.append(callback)

    def start(self) -> None:
        threading.Thread(target=self._keep_connected, name="mqtt", daemon=True).start()

    def stop(self, timeout: float = 1.0) -> None:
        """Send what is waiting and disconnect. If that takes too long, leave it to the broker to send the will."""
        flushed = self.flush(timeout)
        with self._changed:
            self._stopping, connection = True, self._connection
            self._changed.notify_all()
        if connection and flushed:
            connection.disconnect()
            connection.ended.wait(0.2)
        if connection:
            connection.abort()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def connected(self) -> bool:
        return (connection := self._connection) is not None and connection.ready

    @property
    def lag(self) -> float:
        """Seconds for which the oldest unsent or unacknowledged message has waited."""
        with self._changed:
            waiting = self._connection.unsent.values() if self._connection else ()
            return next((time.monotonic() - since for since, _ in waiting), 0.0)

    def check(self) -> None:
        """Raise BrokerError if the client has given up."""
        if self._failure:
            raise self._failure

    def wait_until_connected(self, timeout: float | None = None) -> bool:
        """False if time ran out. Raises BrokerError if the client has given up."""
        with self._changed:
            self._changed.wait_for(lambda: self.connected or self._failure or self._stopping, timeout)
        self.check()
        return self.connected

    def publish(self, topic: str, payload: bytes, *, qos: int = 1, retain: bool = False) -> bool:
        """Never blocks. False if the message was dropped, as it is too large, or the broker is absent or behind."""
        if self._max_payload and len(payload) > self._max_payload:
            if topic not in self._oversized_topics:
                self._oversized_topics.add(topic)
                log.warning("Left out %d bytes on %s; the limit is %d.", len(payload), topic, self._max_payload)
            return False
        connection = self._connection
        return connection is not None and connection.ready and connection.publish(topic, payload, qos, retain)

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until the broker has all that was published so far. False if time ran out or the connection ended."""
        with self._changed:
            connection = self._connection
            if connection is None or not connection.ready:
                return False
            awaited = list(connection.unsent)

            def is_sent() -> bool:
                while awaited and awaited[-1] not in connection.unsent:
                    awaited.pop()
                return not awaited

            self._changed.wait_for(lambda: connection.ended.is_set() or is_sent(), timeout)
            return is_sent()

    def _keep_connected(self) -> None:
        delay = MIN_RETRY_DELAY
        while not self._stopping:
            began = time.monotonic()
            with closing(self._new_connection()) as connection:
                trouble, fatal = self._run_connection(connection)
            with self._changed:
                if self._stopping:
                    return
                if fatal and not self._retry_forever:
                    self.trouble, self._failure = trouble, BrokerError(trouble)
                    self._changed.notify_all()
                    return
                if trouble != self.trouble:
                    log.warning("%s. Trying again.", trouble)
                self.trouble = trouble
                was_stable = time.monotonic() - began > self._max_retry_delay
                delay = MIN_RETRY_DELAY if was_stable else min(delay * 1.5, self._max_retry_delay)
                self._changed.wait_for(lambda: self._stopping, delay)

    def _run_connection(self, connection: Connection) -> tuple[str, bool]:
        """Connect, and block until the connection ends. Returns the reason, and whether it is fatal."""
        url = self.broker.url
        try:
            connection.client.connect(self.broker.host, self.broker.port, self._keepalive)
        except ssl.SSLCertVerificationError as error:
            dated = error.verify_code in _CERTIFICATE_DATES
            advice = "check this machine's clock" if dated else "check the host name, and give its certificate as ca"
            return f"cannot trust the broker at {url}: {error.verify_message.rstrip('.')}; {advice}", not dated
        except OSError as error:
            advice = "check the address and that it is running" + (" with TLS on that port" if self._tls else "")
            return f"cannot reach the broker at {url}: {error.strerror or error}; {advice}", False
        with self._changed:
            if self._stopping:
                return "stopped", True
            self._connection = connection
            connection.client.loop_start()
        connection.ended.wait()  # `stop` also ends it, by aborting
        self._connection = None
        if connection.refusal in _LOGIN_REFUSED:
            who = f"the login of {self.broker.username!r}" if self.broker.username else "a client without a login"
            return f"the broker at {url} refused {who}; check the username and password", True
        if connection.refusal:
            return f"the broker at {url} refused the connection: {connection.refusal}", False
        if connection.accepted:
            return f"lost the broker at {url}", False
        advice = "it may want a client certificate" if self._tls else "if that port uses TLS, write mqtts://"
        return f"the broker at {url} hung up or gave no answer; {advice}", False

    def _new_connection(self) -> Connection:
        connection = Connection(self._client_id, self._changed)
        client = connection.client
        if self.broker.username:
            client.username_pw_set(self.broker.username, self._password)  # type: ignore[arg-type]
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will:
            client.will_set(*self._will, qos=1, retain=True)
        for topic_filter, handlers in self._handlers.items():
            client.message_callback_add(topic_filter, _message_callback(handlers))
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._on_connack(connection, reason)
        client.on_subscribe = lambda _client, _data, _mid, reasons, _more: self._on_suback(connection, reasons)
        return connection

    def _on_connack(self, connection: Connection, reason: ReasonCode) -> None:
        if reason.is_failure:
            connection.refusal = str(reason)
            return
        connection.accepted = self._retry_forever = True
        self._subscribe_next(connection)

    def _on_suback(self, connection: Connection, reasons: list[ReasonCode]) -> None:
        for topic_filter, reason in zip(list(self._subscriptions)[connection.subscribed :], reasons, strict=False):
            if reason.is_failure:
                log.warning("The broker does not let us subscribe to %s; check its access list.", topic_filter)
        connection.subscribed += MAX_FILTERS
        self._subscribe_next(connection)

    def _subscribe_next(self, connection: Connection) -> None:
        if batch := list(self._subscriptions.items())[connection.subscribed :][:MAX_FILTERS]:
            connection.client.subscribe(batch)
        else:
            self._on_ready(connection)

    def _on_ready(self, connection: Connection) -> None:
        log.info("Connected to %s.", self.broker.url)
        with self._changed:
            connection.ready, self.trouble = True, None
            self._changed.notify_all()
        for callback in self._connect_callbacks:
            try:
                callback()
            except Exception:
                log.exception("Failed after connecting.")


def _message_callback(handlers: list[_Handler]) -> Callable[[Client, object, MQTTMessage], None]:
    def deliver(_client: Client, _data: object, message: MQTTMessage) -> None:
        for handler in handlers:
            try:
                handler(IncomingMessage(message.topic, bytes(message.payload), bool(message.retain)))
            except Exception:  # it would end the network thread
                log.exception("Failed on a message to %s.", printable(message.topic))

    return deliver
