"""JSON Schemas of the MQTT messages, made from the models that read and write them."""

from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from stillwatch.protocol.catalogue import JSON_TOPICS
from stillwatch.protocol.records import AnyHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch_host.web.access.prefix import prefix_of

_MODELS: dict[str, Any] = {str(subtopic): model for subtopic, model in JSON_TOPICS.items()} | {
    Subtopic.RECORD.value: AnyHeader
}
# The models give these a default, for whoever writes a message. Whoever reads one needs them to choose the model.
_TAGS: dict[str, str] = {Subtopic.COMMAND: "command", Subtopic.RECORD: "kind"}

router = APIRouter(prefix="/schemas", tags=["schemas"])


@router.get("")
async def list_schemas(request: Request) -> dict[str, str]:
    """The address of each topic's schema. That of `record` describes its first line, and fits `backlog` too."""
    return {topic: f"{prefix_of(request)}/api/schemas/{quote(topic)}.json" for topic in _MODELS}


@router.get("/{topic:path}.json")
def get_schema(topic: str) -> dict[str, Any]:
    if topic not in _MODELS:
        raise HTTPException(404, f"The topics that carry JSON are: {', '.join(_MODELS)}.")
    schema = {"$schema": GenerateJsonSchema.schema_dialect, **TypeAdapter(_MODELS[topic]).json_schema()}
    return schema | {"required": [_TAGS[topic]]} if topic in _TAGS else schema
