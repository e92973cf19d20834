"""Which model describes the JSON on which topic."""

from types import UnionType

from stillwatch.protocol.commands import Command, Reply
from stillwatch.protocol.labels import LabelsMessage
from stillwatch.protocol.messages import (
    BoxesMessage,
    ChangeMessage,
    CrossingMessage,
    EventMessage,
    NoticeMessage,
    SettingsMessage,
    Status,
)
from stillwatch.protocol.topics import NamedSubtopic, Subtopic
from stillwatch.protocol.wire import Message

JSON_TOPICS: dict[Subtopic | NamedSubtopic, type[Message] | UnionType] = {
    Subtopic.EVENT: EventMessage,
    NamedSubtopic.LINE_CROSSING: CrossingMessage,
    Subtopic.CHANGE: ChangeMessage,
    Subtopic.LABELS: LabelsMessage,
    Subtopic.NOTICE: NoticeMessage,
    Subtopic.STATUS: Status,
    Subtopic.SETTINGS: SettingsMessage,
    Subtopic.PREVIEW_BOXES: BoxesMessage,
    Subtopic.COMMAND: Command,
    Subtopic.REPLY: Reply,
}
