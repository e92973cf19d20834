"""Staying connected, and saying why not.

It keeps nothing for later: what is published while the broker is away is refused at once, so nothing stale can
follow a reconnection. Whoever has state to publish does so in `on_connect`.
"""

import logging
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing
from secrets import token_hex
from typing import NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from stillwatch.errors import BrokerError
from stillwatch.mqtt.connection import Session
from stillwatch.mqtt.tls import tls_context
from stillwatch.protocol.wire import printable
from stillwatch.settings.broker import BrokerSettings

KEEPALIVE = 10
FIRST_RETRY, MAX_RETRY_DELAY = 0.1, 5.0
_LOGIN_REFUSED = ("Bad user name or password", "Not authorized")
_CERTIFICATE_DATES = (9, 10)  # OpenSSL's "not yet valid" and "expired": what a clock at 1970 causes

log = logging.getLogger(__name__)


class IncomingMessage(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    """The broker had kept it from before we subscribed."""


class MqttClient:
    """Connects in the background, and again whenever the connection is lost.

    Handlers run on the network's thread, one at a time; an exception in one is logged and harms nothing else.
    A refused login or certificate is final (see `check`) unless the link is patient or was accepted before.
    """

    def __init__(
        self,
        broker: BrokerSettings,
        *,
        client_id: str | None = None,
        will: tuple[str, bytes] | None = None,
        retry_forever: bool = False,
    ) -> None:
        """`will` is a topic and the payload that the broker retains there if we vanish."""
        self.broker = broker
        self.trouble: str | None = None
        """Why there is no connection, as a sentence."""
        self._client_id = client_id or f"stillwatch-{token_hex(6)}"
        self._will = will
        self._password = broker.read_password()
        self._tls = tls_context(broker) if broker.tls else None
        self._subscriptions: list[tuple[str, int, Callable[[IncomingMessage], object]]] = []
        self._greeters: list[Callable[[], object]] = []
        self._changed = threading.Condition()
        self._session: Session | None = None
        self._failure: BrokerError | None = None
        self._retry_forever, self._stopping = retry_forever, False

    def subscribe(self, topic_filter: str, handler: Callable[[IncomingMessage], object], *, qos: int = 1) -> None:
        """Subscribe after every connection. Call this before `start`, once for each filter."""
        self._subscriptions.append((topic_filter, qos, handler))

    def on_connect(self, greeter: Callable[[], object]) -> None:
        """Call this function after every connection, once the subscriptions are in force."""
        self._greeters.append(greeter)

    def start(self) -> None:
        threading.Thread(target=self._keep_connected, name="link", daemon=True).start()

    def stop(self, timeout: float = 1.0) -> None:
        """Send what is waiting and disconnect. If that takes too long, leave it to the broker to send the will."""
        flushed = self.flush(timeout)
        with self._changed:
            self._stopping, session = True, self._session
            self._changed.notify_all()
        if session and flushed:
            session.say_goodbye()
            session.over.wait(0.2)
        if session:
            session.hang_up()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def connected(self) -> bool:
        return (session := self._session) is not None and session.ready

    @property
    def lag(self) -> float:
        """Seconds for which the oldest unsent or unacknowledged message has waited."""
        with self._changed:
            waiting = self._session.unsent.values() if self._session else ()
            return next((time.monotonic() - since for since, _ in waiting), 0.0)

    def check(self) -> None:
        """Raise BrokerError if the link has given up."""
        if self._failure:
            raise self._failure

    def wait_until_connected(self, timeout: float | None = None) -> bool:
        """False if time ran out. Raises BrokerError if the link has given up."""
        with self._changed:
            self._changed.wait_for(lambda: self.connected or self._failure or self._stopping, timeout)
        self.check()
        return self.connected

    def publish(self, topic: str, payload: bytes, *, qos: int = 1, retain: bool = False) -> bool:
        """Never waits. False if the message was dropped, as there is no connection or too much is unsent."""
        session = self._session
        return session is not None and session.ready and session.publish(topic, payload, qos, retain)

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until the broker has all that was published so far. False if time ran out or the connection ended."""
        with self._changed:
            session = self._session
            if session is None or not session.ready:
                return False
            awaited = list(session.unsent)

            def is_sent() -> bool:
                while awaited and awaited[-1] not in session.unsent:
                    awaited.pop()
                return not awaited

            self._changed.wait_for(lambda: session.over.is_set() or is_sent(), timeout)
            return is_sent()

    def _keep_connected(self) -> None:
        delay = FIRST_RETRY
        while not self._stopping:
            began = time.monotonic()
            with closing(self._new_session()) as session:
                trouble, final = self._converse(session)
            with self._changed:
                if self._stopping:
                    return
                if final and not self._retry_forever:
                    self.trouble, self._failure = trouble, BrokerError(trouble)
                    self._changed.notify_all()
                    return
                if trouble != self.trouble:
                    log.warning("%s. Trying again.", trouble)
                self.trouble = trouble
                delay = FIRST_RETRY if time.monotonic() - began > MAX_RETRY_DELAY else min(delay * 1.5, MAX_RETRY_DELAY)
                self._changed.wait_for(lambda: self._stopping, delay)

    def _converse(self, session: Session) -> tuple[str, bool]:
        """Hold one connection to its end. Returns what ended it, and whether to try again would be in vain."""
        url = self.broker.url
        try:
            session.client.connect(self.broker.host, self.broker.port, KEEPALIVE)
        except ssl.SSLCertVerificationError as error:
            dated = error.verify_code in _CERTIFICATE_DATES
            cure = "check this machine's clock" if dated else "check the host name, and give its certificate as ca"
            return f"cannot trust the broker at {url}: {error.verify_message.rstrip('.')}; {cure}", not dated
        except OSError as error:
            cure = "check the address and that it is running" + (" with TLS on that port" if self._tls else "")
            return f"cannot reach the broker at {url}: {error.strerror or error}; {cure}", False
        with self._changed:
            if self._stopping:
                return "stopped", True
            self._session = session
            session.client.loop_start()
        session.over.wait()  # `stop` ends it too, by hanging up
        self._session = None
        if session.refusal in _LOGIN_REFUSED:
            who = f"the login of {self.broker.username!r}" if self.broker.username else "a client without a login"
            return f"the broker at {url} refused {who}; check the username and password", True
        if session.refusal:
            return f"the broker at {url} refused the connection: {session.refusal}", False
        if session.accepted:
            return f"lost the broker at {url}", False
        cure = "it may want a client certificate" if self._tls else "if that port uses TLS, write mqtts://"
        return f"the broker at {url} hung up or gave no answer; {cure}", False

    def _new_session(self) -> Session:
        session = Session(self._client_id, self._changed)
        client = session.client
        if self.broker.username:
            client.username_pw_set(self.broker.username, self._password)  # type: ignore[arg-type]
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will:
            client.will_set(*self._will, qos=1, retain=True)
        for topic_filter, _, handler in self._subscriptions:
            client.message_callback_add(topic_filter, _delivering_to(handler))
        client.on_connect = lambda _client, _data, _flags, reason, _more: self._answered(session, reason)
        client.on_subscribe = lambda _client, _data, _mid, reasons, _more: self._subscribed(session, reasons)
        return session

    def _answered(self, session: Session, reason: ReasonCode) -> None:
        if reason.is_failure:
            session.refusal = str(reason)
            return
        session.accepted = self._retry_forever = True
        if self._subscriptions:
            session.client.subscribe([(topic_filter, qos) for topic_filter, qos, _ in self._subscriptions])
        else:
            self._subscribed(session, [])

    def _subscribed(self, session: Session, reasons: list[ReasonCode]) -> None:
        for (topic_filter, _, _), reason in zip(self._subscriptions, reasons, strict=False):
            if reason.is_failure:
                log.warning("The broker does not let us subscribe to %s; check its access list.", topic_filter)
        log.info("Connected to %s.", self.broker.url)
        with self._changed:
            session.ready, self.trouble = True, None
            self._changed.notify_all()
        for greeter in self._greeters:
            try:
                greeter()
            except Exception:
                log.exception("Failed after connecting.")


def _delivering_to(handler: Callable[[IncomingMessage], object]) -> Callable[[Client, object, MQTTMessage], None]:
    def deliver(_client: Client, _data: object, message: MQTTMessage) -> None:
        try:
            handler(IncomingMessage(message.topic, bytes(message.payload), bool(message.retain)))
        except Exception:  # it would end the network's thread
            log.exception("Failed on a message to %s.", printable(message.topic))

    return deliver
