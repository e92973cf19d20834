"""The `command` topic: refuses what is retained, malformed or too frequent, and hands the rest on."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from stillwatch.errors import MessageError
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.commands import Command, Reply, Request, decode_command
from stillwatch.protocol.topics import Leaf
from stillwatch.protocol.wire import KIB
from stillwatch_edge.daemon.context import Context

RATE, BURST = 200, 400  # commands a second, and at once
BYTES_A_COMMAND = 2 * KIB  # a larger one counts as several
LOG_INTERVAL = 10.0

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._handlers: dict[str, Callable[[Any], object]] = {}
        self._allowance, self._counted = float(BURST), time.monotonic()
        self._quiet_until = 0.0
        context.mqtt.subscribe(context.topics[Leaf.COMMAND], self._receive)

    def route(self, handler: Callable[[Any], object], *commands: str) -> None:
        """The handler runs on the network's thread, so it must not wait."""
        self._handlers |= dict.fromkeys(commands, handler)

    def reply(self, command: Command, **fields: Any) -> None:
        self._context.publish(Leaf.REPLY, Reply(id=command.id, ok=True, **fields).encode())

    def refuse(self, request_id: str | None, error: str) -> None:
        self._count(error)
        self._context.publish(Leaf.REPLY, Reply(id=request_id, ok=False, error=error[:500]).encode())

    def _receive(self, message: IncomingMessage) -> None:
        if not message.payload:  # someone has cleared a retained command
            return
        if message.retained:
            self._count("it was retained, and would be obeyed again after every reconnection; send it without -r")
        elif not self._allows(len(message.payload)):
            self._count(f"more than {RATE} a second are coming")
        else:
            try:
                command = decode_command(message.payload)
            except MessageError as error:
                self.refuse(_id_of(message.payload), str(error))
            else:
                self._handlers[command.command](command)

    def _allows(self, size: int) -> bool:
        now, cost = time.monotonic(), 1 + min(size, Request.LIMIT) // BYTES_A_COMMAND
        self._allowance, self._counted = min(self._allowance + (now - self._counted) * RATE, BURST), now
        if allowed := self._allowance >= cost:
            self._allowance -= cost
        return allowed

    def _count(self, reason: str) -> None:
        self._context.refused += 1
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + LOG_INTERVAL
            log.warning("Refused a command: %s", reason)


def _id_of(payload: bytes) -> str | None:
    with suppress(MessageError):
        request = Request.decode(payload)
        return request.id if "id" in request.model_fields_set else None
    return None
