"""Times, durations, sizes and regions as people type them."""

import re
from datetime import datetime, time, timedelta

from stillwatch.errors import SettingsError
from stillwatch.settings.polygons import simple_polygon

_SECONDS = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 7 * 86_400,
        "mo month months": 30 * 86_400,
        "y year years": 365 * 86_400,
    }.items()
    for name in names.split()
}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
MAX_CORNERS = 64
_DAYS_AGO = {"today": 0, "yesterday": 1}


def parse_duration(text: str, *, may_be_months: bool = False) -> float:
    """Seconds in `90s`, `1h30m` or `2 weeks`. Where months would make sense, a lone `6m` is ambiguous."""
    parts = re.findall(_AMOUNT, typed := text.strip().lower())
    if typed == "0":
        return 0
    if re.fullmatch(r"[\d.\s]+M", text.strip(), re.IGNORECASE if may_be_months else 0):
        raise SettingsError(f"{text!r} may mean minutes or months; write one such as 6min or 6months")
    if not re.fullmatch(f"(?:{_AMOUNT})+", typed) or any(unit not in _SECONDS for _, unit in parts):
        raise SettingsError(f"{text!r} is not a duration; write one such as 90s, 2h or 30d")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def parse_size(text: str) -> int:
    """Bytes in `500MB`, `10 GB` or `2GiB`."""
    from pydantic import ByteSize, TypeAdapter  # slow to import, and only `serve` takes a size

    # ByteSize would read "10" as bytes, and "1,5GB" as 1.
    if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?\s*[kmgt]i?)b?", text.strip().lower())):
        raise SettingsError(f"{text!r} is not a size; write one such as 500MB or 10GB")
    return TypeAdapter(ByteSize).validate_python(f"{match[1]}b")


def format_duration(seconds: float) -> str:
    """In a form that `parse_duration` reads back exactly."""
    unit = next((unit for unit in ("d", "h", "min") if seconds % _SECONDS[unit] == 0), "s")
    return f"{seconds / _SECONDS[unit]:.12g}{unit}"


def format_size(size: float) -> str:
    """To four figures, in a form that `parse_size` reads."""
    power = min(max((len(str(int(size))) - 1) // 3, 1), 4)
    return f"{size / 1000**power:.4g}{'kMGT'[power - 1]}B"


def parse_region(text: str) -> tuple[tuple[float, float], ...]:
    """The polygon in `0,0 1,0 0.5,1` or `[[0, 0], [1, 0], [0.5, 1]]`. Two corners make a rectangle."""
    try:
        numbers = [float(word) for word in re.split(r"[\s,;()\[\]]+", text) if word]
        corners = tuple(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        numbers, corners = [], ()
    if not 2 <= len(corners) <= MAX_CORNERS or not all(0 <= number <= 1 for number in numbers):
        rule = f"2 to {MAX_CORNERS} corners in fractions of the frame, such as '0,0.5 0.3,1'"
        raise SettingsError(f"{text!r} is not a region; write {rule}")
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        return (left, top), (right, top), (right, bottom), (left, bottom)
    try:
        return simple_polygon(corners)
    except ValueError as error:
        raise SettingsError(f"{text!r} is not a region: {error}") from None


def parse_time(text: str, now: datetime, *, whole_day: bool = False) -> float:
    """Seconds since 1970 at `2h` (ago), `yesterday 18:00`, `7:30`, or an ISO 8601 date or time.

    `now` is naive, and so local, as is any time typed without a zone. A day alone means its start, or with
    `whole_day` its end. A time alone is today's; but as a start, one that is still to come is last night's.
    """
    typed = re.sub(r"(?<![\d:])(\d:\d\d)", r"0\1", " ".join(text.lower().split()))
    word, _, rest = typed.partition(" ")
    try:
        if typed == "now":
            return now.timestamp()
        if word in _DAYS_AGO:
            typed = f"{now.date() - timedelta(days=_DAYS_AGO[word])} {rest}".strip()
        elif re.match(r"\d\d:", typed):
            to_come = time.fromisoformat(typed.upper()).replace(tzinfo=None) > now.time() and not whole_day
            typed = f"{now.date() - timedelta(days=to_come)} {typed}"
        if not re.match(r"\d{4}-", typed):
            return now.timestamp() - parse_duration(re.sub(r"(?i) ago\s*$", "", text))
        moment = datetime.fromisoformat(typed.upper())
        if whole_day and len(typed) == len("2000-01-01"):
            moment = datetime.combine(moment.date() + timedelta(days=1), time())
        return moment.timestamp()
    except (ValueError, OverflowError):
        examples = f"2h, yesterday, 18:30, {now.date()} or '{now.date()} 18:30'"
        raise SettingsError(f"{text!r} is not a time; write one such as {examples}") from None
