"""Makes glibc give freed memory back. Left alone, it keeps for each thread the most that the thread ever needed."""

import ctypes
import platform

from stillwatch.system.units import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def map_large_blocks() -> None:
    """A large picture then gets pages of its own, which go back when it is freed."""
    if _glibc:
        _glibc.mallopt(_M_MMAP_THRESHOLD, 3 * MIB // 2)  # above a 720p frame, of which many may come each second
        _glibc.mallopt(_M_TRIM_THRESHOLD, 4 * MIB)


def release_free_memory() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
