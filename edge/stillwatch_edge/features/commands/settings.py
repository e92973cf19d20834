"""The commands that change how the camera detects: arm, disarm, relearn, get, set and reset."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from stillwatch.errors import SettingsError
from stillwatch.protocol.commands import CHANGEABLE, Moment, Set, SimpleCommand
from stillwatch.protocol.messages import SettingsMessage
from stillwatch.protocol.topics import Subtopic
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.overrides import Overrides
from stillwatch_edge.features.commands.router import EXPIRED, CommandRouter
from stillwatch_edge.features.feature import Feature

MAX_WAITING = 32
PAUSE = 0.05  # between commands, since each may write to the card
RETRY_INTERVAL = 1.0


class SettingsHandler(Feature):
    """A command is checked on a worker and applied on the main loop. The worker then saves it, and answers."""

    def __init__(
        self,
        context: Context,
        router: CommandRouter,
        overrides: Overrides,
        apply_settings: Callable[[Settings, bool], None],
        relearn: Callable[[], None],
    ) -> None:
        self._context, self._router, self._apply_settings, self._relearn = context, router, apply_settings, relearn
        self._overrides = overrides
        self._worker = Worker("commands")
        self._current, self.trouble = self._describe(), self._overrides.trouble
        self._retry_at = 0.0
        router.route(self._receive, "arm", "disarm", "relearn", "get", "set", "reset")

    def connected(self) -> None:
        self._context.publish(Subtopic.SETTINGS, SettingsMessage(**self._current).encode(), retain=True)

    def tick(self, now: float) -> None:
        """Keep trying to save, or a camera that was armed while its card was full would restart disarmed."""
        self.trouble = self._overrides.trouble
        if self._overrides.unsaved and now >= self._retry_at and not self._worker.backlog:
            self._retry_at = now + RETRY_INTERVAL
            self._worker.submit(self._overrides.save)

    def _receive(self, command: SimpleCommand | Set) -> None:
        if self._worker.backlog >= MAX_WAITING:
            self._router.refuse(command.id, "too many commands are waiting; try again")
        else:
            self._worker.submit(partial(self._execute, command))

    def _execute(self, command: SimpleCommand | Set) -> None:
        overrides, router = self._overrides, self._router
        if isinstance(command, Set) and (stale := self._changed_since_read(command)):
            reason = f"{', '.join(stale)} changed after it was read, so nothing was set; read it again"
            router.refuse(command.id, reason, conflict=True, **self._current)
            return
        before = overrides.settings, overrides.armed
        try:
            self._change(command)
        except SettingsError as error:
            router.refuse(command.id, str(error))
            return
        applied = Future[bool]()
        self._context.main_loop_calls.append(lambda: applied.set_result(self._apply(command)))
        if not applied.result():
            overrides.settings, overrides.armed = before
            router.refuse(command.id, EXPIRED)
            return
        fields = dict(self._current) if command.command in ("get", "set", "reset") else {}
        if command.command == "get":
            fields["now"] = Moment(epoch=self._context.epoch, uptime=time.monotonic())
        elif command.command != "relearn":
            overrides.save()
        router.reply(command, warning=overrides.trouble, **fields)
        time.sleep(PAUSE)

    def _changed_since_read(self, command: Set) -> list[str]:
        expected, present = command.expected or {}, self._current["settings"]
        return [name for name in CHANGEABLE if name in expected and expected[name] != present[name]]

    def _change(self, command: SimpleCommand | Set) -> None:
        if isinstance(command, Set):
            self._overrides.change(command.settings)
        elif command.command == "reset":
            self._overrides.change(dict.fromkeys(CHANGEABLE))
        elif command.command in ("arm", "disarm"):
            self._overrides.armed = command.command == "arm"

    def _apply(self, command: SimpleCommand | Set) -> bool:
        """On the main loop, while the worker waits. False if the command has expired meanwhile."""
        if self._context.is_past(command.expires):
            return False
        if command.command == "relearn":
            self._relearn()
        self._apply_settings(self._overrides.settings, self._overrides.armed)
        if (description := self._describe()) != self._current:
            self._current = description
            self.connected()
        return True

    def _describe(self) -> dict[str, Any]:
        settings = self._overrides.settings.detector.model_dump(mode="json")
        return {"settings": settings, "overridden": self._overrides.overridden}
