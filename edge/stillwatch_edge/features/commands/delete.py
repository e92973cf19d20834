"""The `delete` command: erases events from the journal, and from the features that keep their pictures."""

from collections.abc import Sequence
from functools import partial

from stillwatch.protocol.commands import Delete
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature

MAX_WAITING = 8


class DeleteHandler(Feature):
    def __init__(self, context: Context, router: CommandRouter, features: Sequence[Feature]) -> None:
        self._context, self._router, self._features = context, router, features
        self._worker = Worker("delete")
        router.route(self._receive, "delete")

    def _receive(self, command: Delete) -> None:
        if self._worker.backlog >= MAX_WAITING:
            self._router.refuse(command.id, "too many deletions are waiting; try again")
            return
        self._context.main_loop_calls.append(partial(self._tell_features, frozenset(command.events)))
        self._worker.submit(partial(self._erase, command))

    def _tell_features(self, event_ids: frozenset[str]) -> None:
        for feature in self._features:
            feature.deleted(event_ids)

    def _erase(self, command: Delete) -> None:
        try:
            self._context.journal.erase(command.events)
        except OSError as error:
            self._router.refuse(command.id, f"cannot erase from the journal: {error.strerror}")
        else:
            self._router.reply(command)
