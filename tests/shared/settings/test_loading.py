"""Settings files as people save and type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PASSWORD_VARIABLE, BrokerSettings
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from tests.rigs.paths import FIXTURES

FIXTURE = FIXTURES / "settings-1.yaml"
TEXT = FIXTURE.read_text()
LOGIN = "broker:\n  username: me\n"


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        path = tmp_path / "edge.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path, **flags)

    return load


def test_a_file_of_this_version_can_be_read():
    settings = load_settings(FIXTURE)

    assert (settings.name, settings.rotation, settings.pictures, settings.clips) == ("porch", 180, True, False)
    assert (settings.broker.host, settings.broker.read_password()) == ("192.168.1.10", b"0123")
    assert (settings.detector.least_size, settings.journal.events) == (0.002, 50_000_000)
    assert [(zone.name, zone.kind) for zone in settings.zones] == [("door", "watch"), ("street", "ignore")]


SAME = {
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "capital in a name": TEXT.replace("name: porch", "name: Porch", 1),
    "capitals in choices": TEXT.replace("ignore", "Ignore").replace("zivkovic", "ZIVKOVIC").replace("off", "Off"),
    "keys as in prose": TEXT.replace("least_size", "Least size").replace("quiet_time", "quiet-time"),
    "no for off": TEXT.replace("clips: off", "clips: no"),
    "quoted numbers": TEXT.replace("0.6", "'0.6'").replace("180", '"180"'),
    "empty values": TEXT + "state:\nprefix: ~\n",
    "document marks": f"---\n{TEXT}...\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_other_ways_to_write_a_file_give_the_same_settings(load, content):
    assert load(content) == load_settings(FIXTURE)


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "broker:\nzones:\n"])
def test_an_empty_file_gives_the_defaults(load, content):
    assert load(content) == Settings()


def test_no_libcamera_control_is_taken_for_a_misplaced_setting(load):
    names = "AeEnable AfMode AfSpeed AwbMode Brightness Contrast FrameRate Gamma HdrMode Lux Saturation SyncMode"
    assert list(load("controls:\n" + "".join(f"  {name}: 1\n" for name in names.split())).controls) == names.split()


@pytest.mark.parametrize("password", ["22:30", "off", "0123", "1e3", "0x1F", "pa#ss", "pässwörd", "2027-01-01"])
def test_a_password_stays_as_it_was_typed(load, password):
    assert load(f"{LOGIN}  password: {password}\n").broker.read_password() == password.encode()


MISTAKES = {
    "misspelt": ("name: a\nsensitivty: 1", 2, "did you mean sensitivity?"),
    "misspelt in a section": ("broker:\n  usrname: a", 2, "did you mean username?"),
    "misspelt in a list": ("zones:\n  - name: a\n    ponts: []", 3, "did you mean points?"),
    "not indented": ("broker:\nusername: a", 2, "did you mean username, under broker:?"),
    "indented too far": ("model:\n  sensitivity: 1", 2, "did you mean sensitivity, at the top level?"),
    "under controls": ("controls:\n  AfMode: manual\n  pictures: off", 3, "pictures is not a libcamera control"),
    "misspelt under controls": ("controls:\n  Picture: off", 2, "put it at the top level"),
    "a list under controls": ("controls:\n  privacy: [[[0, 0], [1, 0], [1, 1]]]", 2, "put it at the top level"),
    "another section's under controls": ("controls:\n  username: me", 2, "put it under broker:"),
    "under journal": ("journal:\n  events: 1 MB\n  clips: off", 3, "put it at the top level"),
    "under an ignore zone": ("zones:\n- name: a\n  kind: ignore\n  least_size: 1%", 4, "put it at the top level"),
    "under a certificate": ("broker:\n  ca: |\n    -----BEGIN A\n    pictures: off", 2, "part of this value"),
    "under a plain value": ("source: a.mp4\n  pictures:off", 1, "part of this value"),
    "no area": ("privacy:\n- [[0, 0], [1, 0], [1, 1]]\n- [[0, 0], [1, 1], [0, 0]]", 3, "privacy[2]: its corners"),
    "unknown": ("xyzzy: 1", 1, "there is no setting 'xyzzy'"),
    "misspelt and empty": ("name: a\nprivcy:", 2, "did you mean privacy?"),
    "out of range": ("\nsensitivity: 7", 2, "sensitivity cannot be '7': it should be less than or equal to 1"),
    "not a number": ("quiet_time: nan", 1, "finite"),
    "decimal comma": ("sensitivity: 0,5", 1, "decimal point"),
    "comma in a percentage": ("least_size: 0,5%", 1, "decimal point"),
    "unit": ("quiet_time: 5s", 1, "no unit"),
    "size without a unit": ("journal:\n  clips: 500", 2, "such as 200 MB"),
    "neither on nor off": ("pictures: masks", 1, "write on or off"),
    "switch without a value": ("name: a\npictures:", 2, "write on or off"),
    "space in a name": ("name: front door", 1, "letters a to z, digits, - and _"),
    "webcam by its device file": ("source: /dev/video0", 1, "for a USB webcam write picamera"),
    "unknown choice": ("flip: sideways", 1, "'horizontal'"),
    "pixels for fractions": ("zones:\n- name: a\n  points:\n  - [0, 0]\n  - [640, 0]\n  - [1, 1]", 5, "fraction"),
    "two corners": ("zones:\n- name: a\n  points: [[0, 0], [1, 1]]", 3, "at least 3"),
    "one polygon for a list of them": ("privacy: [[0, 0], [1, 0], [1, 1]]", 1, "list"),
    "repeated": ("name: a\nspeed: 1\nName: b", 3, "already set on line 1"),
    "tab": ("model:\n\tkind: zivkovic", 2, "tabs"),
    "no space after the colon": ("name:porch", 1, "space after the colon"),
    "no space further down": ("speed: 1\nname:porch\nloop: on", 2, "`name: value`"),
    "no-break spaces": ("broker:\n\xa0\xa0url: mqtt://a", 2, "no-break space"),
    "no-break space after the colon": ("speed:\xa01\nname: a", 1, "no-break space"),
    "code fence": ("```yaml\nname: a\n```", 1, "remove it"),
    "open quote": ('speed: 1\nname: "a\nloop: on', 2, "quote is not closed"),
    "open bracket": ("privacy: [[[0, 0], [1, 1]", 1, "bracket"),
    "Latin-1": (b"name: a\n# caf\xe9 au lait", 2, "UTF-8"),
    "two documents": ("name: a\n---\nname: b", 2, "second document"),
    "newer": ("future: 1\nversion: 2", 2, "newer Stillwatch"),
    "wildcard in the prefix": ("prefix: home/#", 1, "without +, #"),
    "web address": ("broker: http://host:1883", 1, "mqtt://host:1883"),
    "certificate without TLS": ("broker:\n  ca: ca.crt", 1, "mqtts://"),
    "password alone": ("broker:\n  password: x", 1, "without username"),
    "deep": ("zones: " + "[" * 100_000, 1, "nested"),
    "alias in itself": ("zones: &a [*a]", 1, "alias"),
    "aliases that multiply": (
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
        None,
        "values",
    ),
}


@pytest.mark.parametrize(("content", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_gets_one_line_with_its_place_and_cause(load, content, line, words):
    with pytest.raises(SettingsError) as caught:
        load(content)

    assert f"edge.yaml, line {f'{line}:' if line else ''}" in str(caught.value)
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "line",
    [
        *(f"password: {start}hunter2" for start in ("!", "#", "&", "*", "@", "%", "[", "{", "'", "a: ", "&x ", "! ")),
        "password:hunter2",
        "password:hunter2: x",
        "pasword: hunter2",
        "password: [hunter2]",
        "url: mqtt://me:hunter2@host:port",
        "url: mqtt://me:hunter2",
    ],
)
def test_a_mistake_near_a_password_is_refused_without_repeating_it(load, line):
    with pytest.raises(SettingsError, match=r"line \d") as caught:
        load(f"{LOGIN}  {line}\n")

    assert "hunter2" not in str(caught.value).partition("line")[2]


@given(
    place=st.integers(0, len(TEXT)), cut=st.integers(0, 30), typed=st.text("\n\t :-[]{},&*!|>'\"#%?0a\0é", max_size=6)
)
def test_any_typo_gives_settings_or_one_line(tmp_path_factory, place, cut, typed):
    path = tmp_path_factory.getbasetemp() / "slip.yaml"
    path.write_text(TEXT[:place] + typed + TEXT[place + cut :])

    try:
        outcome = load_settings(path).name
    except SettingsError as error:
        outcome = str(error)
    assert outcome.isprintable()


def test_a_missing_or_huge_file_is_named(load, tmp_path):
    with pytest.raises(SettingsError, match=r"cannot read .*absent\.yaml: No such file"):
        load_settings(tmp_path / "absent.yaml")
    with pytest.raises(SettingsError, match="larger than 256 KiB"):
        load("#" * 300_000)


def test_paths_in_a_file_are_beside_it_and_those_in_flags_are_not(load, tmp_path):
    settings = load("source: drive.mp4\nstate: state\nbroker:\n  url: mqtts://a\n  ca: ca.crt", speed=2)
    assert (settings.source, settings.state) == (str(tmp_path / "drive.mp4"), tmp_path / "state")
    assert settings.broker.ca == str(tmp_path / "ca.crt")

    assert load("source: drive.mp4", source="other.mp4").source == "other.mp4"
    assert load("source: rtsp://host//stream").source == "rtsp://host//stream"


def test_flags_override_the_file_and_keep_its_login(load):
    settings = load(TEXT, name="Gate", broker="elsewhere:1884", speed=None)

    assert (settings.name, settings.sensitivity, settings.broker.url) == ("gate", 0.6, "mqtt://elsewhere:1884")
    assert settings.broker.read_password() == b"0123"
    with pytest.raises(SettingsError, match=r"^--speed cannot be -1: it should be greater than 0$"):
        load(TEXT, speed=-1)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("host", ("host", 1883, None, None)),
        ("MQTTS://Host/", ("host", 8883, None, None)),
        ("mqtt://[::1]:1884", ("::1", 1884, None, None)),
        ("mqtt://me:p%40ss@host", ("host", 1883, "me", b"p@ss")),
        ("mqtt://me:p@s/s#@host:1", ("host", 1, "me", b"p@s/s#")),
    ],
)
def test_a_broker_address_may_hold_the_login_which_is_then_never_shown(url, expected):
    broker = BrokerSettings.from_url(url)

    assert (broker.host, broker.port, broker.username, broker.read_password()) == expected
    assert "@" not in repr(broker) + broker.model_dump_json()


def test_a_password_comes_from_the_settings_or_else_a_file_or_else_the_environment(load, tmp_path, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "third")
    (tmp_path / "secret").write_bytes("second\r\n".encode("utf-8-sig"))

    assert load(f"{LOGIN}  password_file: secret\n  password: first").broker.read_password() == b"first"
    assert load(f"{LOGIN}  password_file: secret").broker.read_password() == b"second"
    assert load(LOGIN).broker.read_password() == b"third"
    with pytest.raises(SettingsError, match=r"cannot read .*absent"):
        load(f"{LOGIN}  password_file: absent").broker.read_password()
