"""Which model describes the JSON on which topic."""

from types import UnionType

from stillwatch.protocol.commands import Command, Reply
from stillwatch.protocol.messages import BoxesMessage, EventMessage, NoticeMessage, SettingsMessage, Status
from stillwatch.protocol.topics import Subtopic
from stillwatch.protocol.wire import Message

JSON_TOPICS: dict[Subtopic, type[Message] | UnionType] = {
    Subtopic.EVENT: EventMessage,
    Subtopic.NOTICE: NoticeMessage,
    Subtopic.STATUS: Status,
    Subtopic.SETTINGS: SettingsMessage,
    Subtopic.PREVIEW_BOXES: BoxesMessage,
    Subtopic.COMMAND: Command,
    Subtopic.REPLY: Reply,
}
