"""Which model describes the JSON on which topic."""

from types import UnionType

from stillwatch.protocol.commands import Command, Reply
from stillwatch.protocol.messages import EventMessage, NoticeMessage, SettingsMessage, Status
from stillwatch.protocol.topics import Leaf
from stillwatch.protocol.wire import Message

JSON_TOPICS: dict[Leaf, type[Message] | UnionType] = {
    Leaf.EVENT: EventMessage,
    Leaf.NOTICE: NoticeMessage,
    Leaf.STATUS: Status,
    Leaf.SETTINGS: SettingsMessage,
    Leaf.COMMAND: Command,
    Leaf.REPLY: Reply,
}
