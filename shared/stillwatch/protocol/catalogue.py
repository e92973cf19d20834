"""Which model describes the JSON on which topic."""

from types import UnionType

from stillwatch.protocol.commands import Command, Reply
from stillwatch.protocol.messages import BoxesMessage, EventMessage, NoticeMessage, SettingsMessage, Status
from stillwatch.protocol.topics import Leaf
from stillwatch.protocol.wire import Message

JSON_TOPICS: dict[Leaf, type[Message] | UnionType] = {
    Leaf.EVENT: EventMessage,
    Leaf.NOTICE: NoticeMessage,
    Leaf.STATUS: Status,
    Leaf.SETTINGS: SettingsMessage,
    Leaf.PREVIEW_BOXES: BoxesMessage,
    Leaf.COMMAND: Command,
    Leaf.REPLY: Reply,
}
