"""The `command` topic: refuses retained, malformed and excess commands, and routes the rest to their handlers."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from stillwatch.errors import MessageError
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.commands import Command, Reply, Request, decode_command
from stillwatch.protocol.topics import Subtopic
from stillwatch.system.rate_limit import TokenBucket
from stillwatch.system.units import KIB
from stillwatch_edge.daemon.context import Context

RATE, BURST = 200, 400  # commands a second, and at once
BYTES_PER_TOKEN = 2 * KIB  # a larger command counts as several
LOG_INTERVAL = 10.0
EXPIRED = "the command came too late, so nothing was changed; send it again"

log = logging.getLogger(__name__)


class CommandRouter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.refused = 0
        """How many commands have been refused."""
        self._handlers: dict[str, Callable[[Any], object]] = {}
        self._bucket = TokenBucket(RATE, BURST)
        self._quiet_until = 0.0
        context.mqtt.subscribe(context.topics[Subtopic.COMMAND], self._receive)

    def route(self, handler: Callable[[Any], object], *commands: str) -> None:
        """The handler runs on the MQTT network thread, so it must not block."""
        self._handlers |= dict.fromkeys(commands, handler)

    def reply(self, command: Command, **fields: Any) -> None:
        self._context.publish(Subtopic.REPLY, Reply(id=command.id, ok=True, **fields).encode())

    def refuse(self, request_id: str | None, error: str, **fields: Any) -> None:
        self._count(error)
        self._context.publish(Subtopic.REPLY, Reply(id=request_id, ok=False, error=error[:500], **fields).encode())

    def _receive(self, message: IncomingMessage) -> None:
        if not message.payload:  # someone has cleared a retained command
            return
        if message.retained:
            self._count("it was retained, and would be obeyed again after every reconnection; send it without -r")
        elif not self._bucket.take(1 + min(len(message.payload), Request.LIMIT) // BYTES_PER_TOKEN):
            self._count(f"more than {RATE} a second are coming")
        else:
            try:
                command = decode_command(message.payload)
            except MessageError as error:
                self.refuse(_id_of(message.payload), str(error))
            else:
                self._dispatch(command)

    def _dispatch(self, command: Command) -> None:
        if self._context.is_past(command.expires):
            self.refuse(command.id, EXPIRED)
        elif handler := self._handlers.get(command.command):
            handler(command)
        else:
            self.refuse(command.id, f"this camera does not offer {command.command}")

    def _count(self, reason: str) -> None:
        self.refused += 1
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + LOG_INTERVAL
            log.warning("Refused a command: %s", reason)


def _id_of(payload: bytes) -> str | None:
    with suppress(MessageError):
        request = Request.decode(payload)
        return request.id if "id" in request.model_fields_set else None
    return None
