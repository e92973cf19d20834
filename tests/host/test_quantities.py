"""Times, durations, sizes and addresses as people type them."""

from datetime import datetime

import pytest

from stillwatch.errors import SettingsError
from stillwatch_host.addresses import Address
from stillwatch_host.quantities import parse_duration, parse_size, parse_time

NOW = datetime(2030, 5, 17, 20, 0)
DEFAULT = Address("127.0.0.1", 8480)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2h", "2030-05-17 18:00"),
        ("1h30m", "2030-05-17 18:30"),
        ("2 Days ago", "2030-05-15 20:00"),
        ("now", "2030-05-17 20:00"),
        ("Yesterday", "2030-05-16 00:00"),
        ("yesterday 7:30", "2030-05-16 07:30"),
        ("7:30", "2030-05-17 07:30"),
        ("22:30", "2030-05-16 22:30"),
        (" 2030-05-01 ", "2030-05-01 00:00"),
        ("2030-05-01 9:05", "2030-05-01 09:05"),
        ("2030-05-01T09:05:00.250Z", "2030-05-01 09:05:00.250+00:00"),
        ("2030-05-01T09:05+02:00", "2030-05-01 07:05+00:00"),
    ],
)
def test_times(typed, meant):
    assert parse_time(typed, NOW) == datetime.fromisoformat(meant).timestamp()


def test_a_day_as_the_end_of_a_span_includes_all_of_it():
    assert parse_time("yesterday", NOW, whole_day=True) == datetime(2030, 5, 17).timestamp()
    assert parse_time("yesterday 8:00", NOW, whole_day=True) == datetime(2030, 5, 16, 8).timestamp()


@pytest.mark.parametrize("typed", ["", "5", "01/02/2030", "2030-13-01", "25:00", "-2h", "2 moons", "1M", "7:30pm"])
def test_an_ambiguous_time_is_not_guessed(typed):
    with pytest.raises(SettingsError, match="is not a time; write one such as"):
        parse_time(typed, NOW)


def test_durations_and_sizes():
    assert [*map(parse_duration, ["0", "90s", "1.5 hours", "2W", "1H30M"])] == [0, 90, 5400, 14 * 86_400, 5400]
    assert [*map(parse_size, ["500MB", "10 gb", "2GiB", "1.5T"])] == [5 * 10**8, 10**10, 2**31, 15 * 10**11]


@pytest.mark.parametrize(
    ("parse", "typed"), [(parse_duration, "30"), (parse_duration, "6M"), (parse_size, "10"), (parse_size, "1,5GB")]
)
def test_an_ambiguous_amount_is_not_guessed(parse, typed):
    with pytest.raises(SettingsError, match="write one such as"):
        parse(typed)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("9000", "127.0.0.1:9000"), ("0.0.0.0", "0.0.0.0:8480"), ("[::]:80", "[::]:80"), ("http://NAS:81/", "nas:81")],
)
def test_addresses(typed, meant):
    assert str(Address.parse(typed, DEFAULT)) == meant


@pytest.mark.parametrize("typed", ["", "99999", "nas:port", "nas/path", "a b"])
def test_what_is_no_address_is_named(typed):
    with pytest.raises(SettingsError, match="is not an address"):
        Address.parse(typed, DEFAULT)
