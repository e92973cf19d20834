"""The connection to the MQTT broker, for the daemon, the recorder and replay alike."""

from stillwatch.mqtt.client import MAX_RETRY_DELAY, IncomingMessage, MqttClient

__all__ = ["MAX_RETRY_DELAY", "IncomingMessage", "MqttClient"]
