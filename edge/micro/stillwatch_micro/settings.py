"""The node's settings, checked once, with errors that say what to change."""

import re
from binascii import a2b_base64

_NAME = "^[a-z0-9][a-z0-9_-]*$"
_URL = "^(mqtts?)://([A-Za-z0-9_.-]+)(:([0-9]+))?/?$"


class Settings:
    def __init__(
        self,
        *,
        name: str,
        url: str,
        username: str | None = None,
        password: str | None = None,
        ca: str | None = None,
        prefix: str = "stillwatch",
        home_assistant: bool = True,
        discovery_prefix: str = "homeassistant",
        sensitivity: float = 0.5,
        least_size: float = 0.002,
        least_duration: float = 0.4,
        quiet_time: float = 5.0,
    ) -> None:
        self.name = _text("name", name).strip().lower()
        if not re.match(_NAME, self.name) or len(self.name) > 40:
            raise ValueError("name: use up to 40 letters, digits, - and _, as in front-door")

        address = re.match(_URL, _text("url", url).strip())
        if not address or not 0 < int(address.group(4) or 1) < 65536:
            raise ValueError("url: write it as mqtt://host:1883, or mqtts://host:8883 for TLS")
        secure = address.group(1) == "mqtts"
        self.host = address.group(2)
        self.port = int(address.group(4) or (8883 if secure else 1883))
        if secure != (ca is not None):
            raise ValueError("ca: mqtts:// needs the certificate of the broker's authority, and mqtt:// takes none")
        self.ca = None if ca is None else _certificate(_text("ca", ca))

        if password is not None and username is None:
            raise ValueError("password: it needs a username")
        self.username = None if username is None else _text("username", username)
        self.password = None if password is None else _text("password", password)

        self.prefix = _prefix("prefix", prefix)
        self.discovery_prefix = _prefix("discovery_prefix", discovery_prefix)
        if not isinstance(home_assistant, bool):
            raise ValueError("home_assistant: write True or False, without quotes")
        self.home_assistant = home_assistant

        self.sensitivity = number("sensitivity", sensitivity, 0, 1)
        self.least_size = number("least_size", least_size, 0, 1)
        self.least_duration = number("least_duration", least_duration, 0, 30)
        self.quiet_time = number("quiet_time", quiet_time, 0.1, 120)

    def topic(self, leaf: str) -> str:
        return self.prefix + "/" + self.name + "/" + leaf


def number(key: str, value: object, minimum: float, maximum: float) -> float:
    if not isinstance(value, (int, float)) or not minimum <= value <= maximum:
        raise ValueError(f"{key}: give a number from {minimum} to {maximum}, without quotes")
    return value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or len(value) > 4096:
        raise ValueError(f"{key}: give text in quotes, of at most 4096 characters")
    return value


def _prefix(key: str, value: object) -> str:
    prefix = _text(key, value).strip().strip("/")
    if not prefix or len(prefix) > 100 or any(character in "+#$" or character < " " for character in prefix):
        raise ValueError(f"{key}: give a topic of up to 100 characters, without +, # or $")
    return prefix


def _certificate(pem: str) -> bytes:
    """As DER, which every board reads. The text may be indented, as `stillwatch pair` prints it."""
    parts = pem.split("-----")
    try:
        if len(parts) == 5 and parts[1] == "BEGIN CERTIFICATE":
            return a2b_base64("".join(parts[2].split()))
    except ValueError:
        pass
    raise ValueError("ca: paste one whole certificate, from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----")
