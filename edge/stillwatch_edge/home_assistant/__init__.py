"""Makes the camera appear in Home Assistant, by MQTT discovery."""

from stillwatch_edge.home_assistant.part import HomeAssistant

__all__ = ["HomeAssistant"]
