"""The packets of MQTT 3.1.1 that a publisher needs. It never pings: the status keeps its connection alive."""

from struct import pack

from .settings import Settings

CONNACK = 0x20
PUBACK = 0x40
REPLY_SIZE = 4  # of both, and a broker sends a publisher nothing else
DISCONNECT = b"\xe0\x00"
_KEEP_ALIVE = 20  # seconds
_CLEAN_WITH_RETAINED_WILL = 0x2E


def connect(settings: Settings) -> bytes:
    """The client id is fixed, so that the broker ends a stale session, and sends its will, before accepting this."""
    flags = _CLEAN_WITH_RETAINED_WILL
    client_id = settings.topic("micro").replace("/", ".")  # Mosquitto denies a / under some plug-ins
    fields = [client_id, settings.topic("availability"), "offline"]
    for flag, field in (0x80, settings.username), (0x40, settings.password):
        if field is not None:
            flags |= flag
            fields.append(field)
    return _packet(0x10, _string("MQTT") + pack(">BBH", 4, flags, _KEEP_ALIVE), b"".join(map(_string, fields)))


def publish(topic: str, payload: bytes, retain: bool, packet_id: int) -> bytes:
    """Always at QoS 1: brokers keep the order of messages only within one QoS."""
    return _packet(0x33 if retain else 0x32, _string(topic) + pack(">H", packet_id), payload)


def _string(text: str) -> bytes:
    encoded = text.encode()
    return pack(">H", len(encoded)) + encoded


def _packet(kind: int, header: bytes, payload: bytes) -> bytes:
    start = [kind]
    length = len(header) + len(payload)
    while length > 127:
        start.append(length & 127 | 128)
        length >>= 7
    start.append(length)
    return bytes(start) + header + payload
