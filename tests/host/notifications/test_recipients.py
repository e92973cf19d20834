from datetime import time

import pytest

from stillwatch.errors import SettingsError
from stillwatch_host.notifications import Recipient, read_recipients
from stillwatch_host.notifications.recipients import Hours


@pytest.fixture
def read(tmp_path):
    def read(text):
        (file := tmp_path / "notify.txt").write_text(text)
        return read_recipients(file)

    return read


def test_a_file_of_urls_alone_limits_nothing(read):
    urls = ["mailto://me:a#b@example.org?name=Front door", "ntfy://a, ntfy://b", "https://example.org/hook?hours=1"]
    assert read("\n".join(f"  {url}" for url in urls)) == [Recipient(url) for url in urls]


def test_limits_belong_to_the_url_above_them_however_they_are_typed(read):
    first, second = read(
        "ntfy://a\n  Camera: Porch, back-yard  # outside\nlabels = [person]\n\thours: 22 - 6:30, 12.00-13.00\n"
        "  zones: gate\n  zone: path\n  kinds: crossing left\nntfy://b\n"
    )
    hours = Hours(time(22), time(6, 30)), Hours(time(12), time(13))
    assert first == Recipient(
        "ntfy://a", ("porch", "back-yard"), ("gate", "path"), ("person",), ("crossing", "left"), hours
    )
    assert second == Recipient("ntfy://b")


@pytest.mark.parametrize(
    ("hours", "inside", "outside"),
    [("22:00-06:00", [22, 0, 5], [6, 21]), ("9-17", [9, 16], [8, 17]), ("18-24", [23], [0]), ("0-24", [0, 23], [])],
)
def test_hours_may_span_midnight(read, hours, inside, outside):
    [recipient] = read(f"ntfy://a\nhours: {hours}")
    assert [hour for hour in inside + outside if recipient.wants("porch", "motion", time(hour))] == inside


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("labels: people", "person, vehicle, animal"),
        ("kinds: sesame", "motion, crossing"),
        ("hours: 10pm-6am", "24-hour clock"),
        ("hours: 24:30-6", "24-hour clock"),
        ("cameras:", "list the cameras"),
        ("zones: gate/path", "as in the camera's settings"),
        ("ntfy:/sesame", "neither a URL nor"),
    ],
)
def test_a_wrong_limit_is_named_by_its_line_and_never_quoted(read, line, cause):
    with pytest.raises(SettingsError, match=f"line 2: .*{cause}") as refusal:
        read(f"ntfy://a\n{line}")
    assert "sesame" not in str(refusal.value)


def test_a_limit_above_every_url_is_refused(read):
    with pytest.raises(SettingsError, match="below the URL"):
        read("labels: person\nntfy://a")
