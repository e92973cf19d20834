"""The `record` command, by which a doorbell or another sensor starts an event."""

from collections.abc import Callable
from functools import partial

from stillwatch.protocol.commands import RecordCommand
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature


class TriggerHandler(Feature):
    def __init__(self, context: Context, router: CommandRouter, trigger: Callable[[float], None]) -> None:
        self._context, self._router, self._trigger = context, router, trigger
        router.route(self._receive, "record")

    def _receive(self, command: RecordCommand) -> None:
        self._context.main_loop_calls.append(partial(self._obey, command))

    def _obey(self, command: RecordCommand) -> None:
        context = self._context
        if not context.armed:
            self._router.refuse(command.id, "the camera is disarmed; arm it first")
        elif context.camera.trouble or context.camera.ended:
            self._router.refuse(command.id, "the camera gives no frames; see its status")
        else:
            self._trigger(command.seconds)
            self._router.reply(command)
