"""Builds every feature. Hooks run in the order given here, and features stop in reverse."""

from collections.abc import Callable, Iterator, Sequence

from stillwatch.settings.schema import Settings
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.features.access_check import AccessCheck
from stillwatch_edge.features.changes import Changes
from stillwatch_edge.features.commands.delete import DeleteHandler
from stillwatch_edge.features.commands.overrides import Overrides
from stillwatch_edge.features.commands.preview import PreviewHandler
from stillwatch_edge.features.commands.resend import ResendHandler
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.commands.settings import SettingsHandler
from stillwatch_edge.features.crops import Crops
from stillwatch_edge.features.crossings import Crossings
from stillwatch_edge.features.events import EventReporter
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.home_assistant import HomeAssistant
from stillwatch_edge.features.name_conflict import NameConflictCheck
from stillwatch_edge.features.notices import Notices
from stillwatch_edge.features.publisher import Publisher
from stillwatch_edge.features.snapshots import Snapshots, SnapshotTopic
from stillwatch_edge.features.states import States
from stillwatch_edge.features.status import StatusReport
from stillwatch_edge.features.trigger import TriggerHandler
from stillwatch_edge.features.watchdog import keep_alives


class Registry:
    def __init__(
        self,
        context: Context,
        running: Sequence[Feature],
        *,
        apply_settings: Callable[[Settings, bool], None],
        relearn: Callable[[], None],
        request_republish: Callable[[], None],
        trigger: Callable[[float], None],
    ) -> None:
        """`running` is the main loop's list of started features, and the callbacks are the main loop's."""
        self._context = context
        self._snapshot_topic = SnapshotTopic(context)
        states = States(context, request_republish)
        self._publisher = publisher = Publisher(context, states.set)
        self.overrides = Overrides(context.settings)
        self.router = router = CommandRouter(context)
        self.status = StatusReport(context, running, router)
        name_check = NameConflictCheck(context, self.status.publish_soon)
        self.resend = ResendHandler(context, router, name_check)
        self.core: tuple[Feature, ...] = (
            EventReporter(context, publisher),
            Crossings(publisher),
            Notices(publisher, states),
            states,
            self._snapshot_topic,
            TriggerHandler(context, router, trigger),
            SettingsHandler(context, router, self.overrides, apply_settings, relearn),
            PreviewHandler(context, router, self._snapshot_topic),
            self.resend,
            DeleteHandler(context, router, running),
            name_check,
            AccessCheck(context, self.status),
            self.status,
        )
        """Always on. They keep running while the daemon drains."""

    def optional(self) -> Iterator[Feature]:
        """The features that depend on the settings or the environment. They stop when the camera does."""
        context = self._context
        if context.settings.pictures and context.settings.clips:
            from stillwatch_edge.features.clips import Clips  # PyAV takes memory, so import it only if needed

            yield Clips(context)
        if context.settings.pictures:
            yield Snapshots(context, self._publisher, self._snapshot_topic)
            yield Crops(context)
        yield Changes(context, self._publisher)
        yield HomeAssistant(context, self._snapshot_topic)  # when switched off, it removes the device
        yield from keep_alives(context)
