"""A mask as a 1-bit PNG. It is stored, not compressed: few boards can deflate, and it is only 728 bytes."""

from binascii import crc32
from struct import pack

import micropython

from .frame import HEIGHT, WIDTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from micropython import ptr8

_SIZE = (1 + WIDTH // 8) * HEIGHT  # each row starts with a zero, for "no filter"


def encode_mask(mask: bytearray) -> bytes:
    rows = bytearray(_SIZE + 4)
    _pack_rows(mask, rows)
    _add_checksum(rows)
    header = _chunk(b"IHDR" + pack(">IIBBBBB", WIDTH, HEIGHT, 1, 0, 0, 0, 0))
    pixels = _chunk(b"IDAT\x78\x01\x01" + pack("<HH", _SIZE, _SIZE ^ 0xFFFF) + rows)
    return b"\x89PNG\r\n\x1a\n" + header + pixels + _chunk(b"IEND")


def _chunk(content: bytes) -> bytes:
    return pack(">I", len(content) - 4) + content + pack(">I", crc32(content))


@micropython.viper
def _pack_rows(mask: object, rows: object) -> int:
    pixels = ptr8(mask)
    packed = ptr8(rows)
    width = int(WIDTH)
    for row in range(int(HEIGHT)):
        start = row * (1 + (width >> 3)) + 1
        for column in range(width):
            if pixels[row * width + column]:
                packed[start + (column >> 3)] |= 128 >> (column & 7)
    return 0


@micropython.viper
def _add_checksum(rows: object) -> int:
    """Adler-32, in the last four bytes. So few bytes cannot overflow the sums."""
    packed = ptr8(rows)
    size = int(_SIZE)
    low = 1
    high = 0
    for index in range(size):
        low += packed[index]
        high += low
    low %= 65521
    high %= 65521
    packed[size] = high >> 8
    packed[size + 1] = high
    packed[size + 2] = low >> 8
    packed[size + 3] = low
    return 0
