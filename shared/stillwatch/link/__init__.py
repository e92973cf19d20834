"""The connection to the MQTT broker, for the daemon, the recorder and replay alike."""

from stillwatch.link.link import LONGEST_RETRY, Delivery, Link

__all__ = ["LONGEST_RETRY", "Delivery", "Link"]
