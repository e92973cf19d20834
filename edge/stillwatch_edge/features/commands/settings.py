"""The commands that change how the camera detects: arm, disarm, relearn, get, set and reset."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from stillwatch.errors import SettingsError
from stillwatch.protocol.commands import CHANGEABLE, Set, SimpleCommand
from stillwatch.protocol.messages import SettingsMessage
from stillwatch.protocol.topics import Subtopic
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.overrides import Overrides
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature

MAX_WAITING = 32
PAUSE = 0.05  # between commands, since each may write to the card
RETRY_INTERVAL = 1.0
APPLY_TIMEOUT = 30.0  # seconds to wait for the main loop before taking the next command


class _Outcome(NamedTuple):
    """The state after one command, copied so that the main loop does not see a later command's."""

    settings: Settings
    armed: bool
    trouble: str | None
    description: dict[str, Any]


class SettingsHandler(Feature):
    """A command is checked and saved on a worker, applied on the main loop, and only then answered."""

    def __init__(
        self,
        context: Context,
        router: CommandRouter,
        overrides: Overrides,
        apply_settings: Callable[[Settings, bool], None],
        relearn: Callable[[], None],
        *,
        apply_timeout: float = APPLY_TIMEOUT,
    ) -> None:
        self._context, self._router, self._apply_settings, self._relearn = context, router, apply_settings, relearn
        self._overrides, self._apply_timeout = overrides, apply_timeout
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
        try:
            self._change(command)
        except SettingsError as error:
            self._router.refuse(command.id, str(error))
            return
        overrides, applied = self._overrides, threading.Event()
        outcome = _Outcome(overrides.settings, overrides.armed, overrides.trouble, self._describe())
        self._context.main_loop_calls.extend((partial(self._apply, command, outcome), applied.set))
        applied.wait(self._apply_timeout)  # after a timeout, it is still applied and answered in order
        time.sleep(PAUSE)

    def _change(self, command: SimpleCommand | Set) -> None:
        if isinstance(command, Set):
            self._overrides.change(command.settings)
        elif command.command == "reset":
            self._overrides.change(dict.fromkeys(CHANGEABLE))
        elif command.command in ("arm", "disarm"):
            self._overrides.armed = command.command == "arm"
        else:
            return
        self._overrides.save()

    def _apply(self, command: SimpleCommand | Set, outcome: _Outcome) -> None:
        self.trouble = outcome.trouble
        if command.command == "relearn":
            self._relearn()
        self._apply_settings(outcome.settings, outcome.armed)
        if outcome.description != self._current:
            self._current = outcome.description
            self.connected()
        fields = outcome.description if command.command in ("get", "set", "reset") else {}
        self._router.reply(command, warning=self.trouble, **fields)

    def _describe(self) -> dict[str, Any]:
        settings = self._overrides.settings.detector.model_dump(mode="json")
        return {"settings": settings, "overridden": self._overrides.overridden}
