"""Sending a camera a command and waiting for its reply."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Self

from stillwatch.errors import MessageError, NoReplyError
from stillwatch.mqtt import IncomingMessage, MqttClient
from stillwatch.protocol.commands import Moment, Reply, Request, SimpleCommand
from stillwatch.protocol.topics import Subtopic, Topics, split_topic
from stillwatch.settings.broker import PREFIX, BrokerSettings

REPLY_TIMEOUT = 5.0
EXPIRY_SHARE = 0.8  # of the time that is left; the rest is for the reply's way back


class Commands:
    """Safe to use from any thread."""

    def __init__(self, mqtt: MqttClient, prefix: str) -> None:
        self._mqtt = mqtt
        self._prefix = prefix
        self._waiting: dict[tuple[str, str | None], Future[Reply]] = {}

    @classmethod
    @contextmanager
    def connect(cls, broker: BrokerSettings, prefix: str = PREFIX) -> Iterator[Self]:
        """On a connection of its own, for a program that runs no recorder."""
        mqtt = MqttClient(broker)
        commands = cls(mqtt, prefix)
        mqtt.subscribe(Topics(prefix, "+")[Subtopic.REPLY], commands._on_reply)
        with mqtt:
            mqtt.wait_until_connected(REPLY_TIMEOUT)
            yield commands

    def send(self, camera: str, command: Request) -> bool:
        """Without waiting. False if there is no connection."""
        return self._mqtt.publish(Topics(self._prefix, camera)[Subtopic.COMMAND], command.encode())

    def ask(self, camera: str, command: Request, timeout: float = REPLY_TIMEOUT) -> Reply:
        """The camera's reply, which may be a refusal. Raises NoReplyError, after which the command has expired."""
        deadline = time.monotonic() + timeout
        try:
            if now := self._exchange(camera, SimpleCommand(command="get"), deadline).now:
                uptime = now.uptime + EXPIRY_SHARE * max(deadline - time.monotonic(), 0)
                command = command.model_copy(update={"expires": Moment(epoch=now.epoch, uptime=uptime)})
            return self._exchange(camera, command, deadline)
        except TimeoutError:
            raise NoReplyError(f"{camera} did not answer in {timeout:g} s; check that it is online") from None

    def _exchange(self, camera: str, command: Request, deadline: float) -> Reply:
        self._waiting[camera, command.id] = answer = Future[Reply]()
        try:
            if not self.send(camera, command):
                raise NoReplyError(self._mqtt.trouble or "there is no connection to the broker; try again")
            return answer.result(deadline - time.monotonic())
        finally:
            self._waiting.pop((camera, command.id), None)

    def resolve(self, camera: str, reply: Reply) -> None:
        """Complete the pending `ask` that this reply answers."""
        if answer := self._waiting.pop((camera, reply.id), None):
            answer.set_result(reply)

    def _on_reply(self, message: IncomingMessage) -> None:
        with suppress(MessageError):
            self.resolve(split_topic(self._prefix, message.topic)[0], Reply.decode(message.payload))
