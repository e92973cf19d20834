"""docs/mqtt.md says what the code does."""

import json
import shlex
from typing import get_args

import pytest

from stillwatch.protocol.commands import Command
from stillwatch.protocol.messages import ChangeMessage, CrossingMessage, EventMessage, EventObject, Status
from stillwatch.protocol.records import AnyHeader, MaskHeader
from stillwatch.protocol.topics import NamedSubtopic, Subtopic
from tests.rigs.manual import code_in, examples, rows
from tests.rigs.waiting import wait_until


def choices(models, field):
    return {choice for model in get_args(models) for choice in get_args(model.model_fields[field].annotation)}


NAMES = {
    "Topics": {*Subtopic, *NamedSubtopic},
    "Event": EventMessage.model_fields.keys() - {"v"},
    "Objects": EventObject.model_fields.keys(),
    "Status": Status.model_fields.keys() - {"v"},
    "Commands": choices(Command, "command"),
    "Records": choices(AnyHeader, "kind"),
}


@pytest.mark.parametrize("heading", NAMES)
def test_a_table_lists_all_that_there_is(heading):
    assert {name for first, *_ in rows("mqtt.md", heading) for name in code_in(first)} == NAMES[heading]


def test_the_sample_messages_are_valid_and_whole():
    for model, sample in zip(
        (EventMessage, CrossingMessage, ChangeMessage, MaskHeader), examples("mqtt.md", "json"), strict=True
    ):
        assert json.loads(model.decode(sample.encode()).encode()).keys() == json.loads(sample).keys()


def test_the_commands_work_as_printed(porch, broker, subscriber, launch):
    listening, *commands = [shlex.split(line) for block in examples("mqtt.md", "sh") for line in block.splitlines()]
    address = "-h", broker.host, "-p", broker.port

    listener = launch("stdbuf", "-oL", *listening, *address)
    listener.wait_for_output("stillwatch/porch/motion OFF")
    porch.visit()
    listener.wait_for_output('"phase":"end"')
    for command in commands:
        assert launch(*command, *address).wait() == 0
    wait_until(lambda: len(subscriber.on("stillwatch/porch/reply")) == len(commands))
    assert all(reply.json["ok"] for reply in subscriber.on("stillwatch/porch/reply"))
