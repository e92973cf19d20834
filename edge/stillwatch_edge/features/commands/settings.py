"""The commands that change how the camera detects: arm, disarm, relearn, get, set and reset."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from stillwatch.errors import SettingsError
from stillwatch.protocol.commands import CHANGEABLE, Plain, Set
from stillwatch.protocol.messages import SettingsMessage
from stillwatch.protocol.topics import Leaf
from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.overrides import Overrides
from stillwatch_edge.features.commands.router import Inbox
from stillwatch_edge.features.feature import Feature

MAX_WAITING = 32
PAUSE = 0.05  # between commands, since each may write to the card
RETRY_INTERVAL = 1.0


class SettingsHandler(Feature):
    """A command is checked and saved on a worker, put in force on the main loop, and only then answered."""

    def __init__(
        self, context: Context, inbox: Inbox, adopt: Callable[[Settings, bool], None], relearn: Callable[[], None]
    ) -> None:
        self._context, self._inbox, self._adopt, self._relearn = context, inbox, adopt, relearn
        self._overrides = Overrides(context.settings)
        self._worker = Worker("commands")
        context.settings, context.armed = self._overrides.settings, self._overrides.armed
        self._in_force, self.trouble = self._describe(), self._overrides.trouble
        self._retry_at = 0.0
        inbox.route(self._receive, "arm", "disarm", "relearn", "get", "set", "reset")

    def connected(self) -> None:
        self._context.publish(Leaf.SETTINGS, SettingsMessage(**self._in_force).encode(), retain=True)

    def tick(self, now: float) -> None:
        """Keep trying to save, or a camera that was armed while its card was full would restart disarmed."""
        self.trouble = self._overrides.trouble
        if self._overrides.unsaved and now >= self._retry_at and not self._worker.backlog:
            self._retry_at = now + RETRY_INTERVAL
            self._worker.submit(self._overrides.save)

    def _receive(self, command: Plain | Set) -> None:
        if self._worker.backlog >= MAX_WAITING:
            self._inbox.refuse(command.id, "too many commands are waiting; try again")
        else:
            self._worker.submit(partial(self._carry_out, command))

    def _carry_out(self, command: Plain | Set) -> None:
        try:
            self._change(command)
        except SettingsError as error:
            self._inbox.refuse(command.id, str(error))
            return
        done = threading.Event()
        self._context.errands.extend((partial(self._put_in_force, command), done.set))
        done.wait()
        time.sleep(PAUSE)

    def _change(self, command: Plain | Set) -> None:
        if isinstance(command, Set):
            self._overrides.change(command.settings)
        elif command.command == "reset":
            self._overrides.change(dict.fromkeys(CHANGEABLE))
        elif command.command in ("arm", "disarm"):
            self._overrides.armed = command.command == "arm"
        else:
            return
        self._overrides.save()

    def _put_in_force(self, command: Plain | Set) -> None:
        self.trouble = self._overrides.trouble
        if command.command == "relearn":
            self._relearn()
        self._adopt(self._overrides.settings, self._overrides.armed)
        if (in_force := self._describe()) != self._in_force:
            self._in_force = in_force
            self.connected()
        self._inbox.reply(
            command, warning=self.trouble, **in_force if command.command in ("get", "set", "reset") else {}
        )

    def _describe(self) -> dict[str, Any]:
        settings = self._overrides.settings.detector.model_dump(mode="json")
        return {"settings": settings, "overridden": self._overrides.overridden}
