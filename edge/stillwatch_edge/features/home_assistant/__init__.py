"""Makes the camera appear in Home Assistant, by MQTT discovery."""

from stillwatch_edge.features.home_assistant.feature import HomeAssistant

__all__ = ["HomeAssistant"]
