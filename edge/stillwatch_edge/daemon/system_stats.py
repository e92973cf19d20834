"""Boot id, memory and temperature, from /proc and /sys. Each is None where the system does not provide it."""

import os
from pathlib import Path


def boot_id() -> str | None:
    """Changes at each boot, when the monotonic clock restarts."""
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().replace("-", "")[:12] if path.exists() else None


def resident_bytes() -> int | None:
    pages = _read_number("/proc/self/statm", 1)
    return None if pages is None else pages * os.sysconf("SC_PAGE_SIZE")


def temperature() -> float | None:
    thousandths = _read_number("/sys/class/thermal/thermal_zone0/temp", 0)
    return round(thousandths / 1000, 1) if thousandths is not None and -100_000 < thousandths < 200_000 else None


def _read_number(path: str, column: int) -> int | None:
    try:
        return int(Path(path).read_bytes().split()[column])
    except (OSError, ValueError, IndexError):
        return None
