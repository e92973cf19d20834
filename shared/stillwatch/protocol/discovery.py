"""Home Assistant's MQTT discovery topics, for the camera and for the broker's access list."""

import re

from stillwatch.protocol.topics import Topics
from stillwatch.settings.broker import DISCOVERY_PREFIX


def device_id(topics: Topics) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", f"{topics.prefix}_{topics.camera}")


def config_topic(topics: Topics, discovery_prefix: str = DISCOVERY_PREFIX) -> str:
    """The camera writes this, and reads it back to learn what an earlier run announced."""
    return f"{discovery_prefix}/device/{device_id(topics)}/config"


def birth_topic(discovery_prefix: str = DISCOVERY_PREFIX) -> str:
    """Where Home Assistant publishes `online` when it starts."""
    return f"{discovery_prefix}/status"
