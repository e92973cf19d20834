"""The password, tokens and sessions on disk, and the commands that change them."""

import json

import pytest
from typer.testing import CliRunner

from stillwatch.errors import SettingsError, StorageError
from stillwatch_host import cli
from stillwatch_host.web.access import Access
from stillwatch_host.web.access.rate_limit import MAX_TOTAL, WINDOW, LoginRateLimit
from stillwatch_host.web.access.sessions import LIFETIME, Sessions


@pytest.fixture
def access(tmp_path):
    return Access(tmp_path)


@pytest.fixture
def run(tmp_path):
    def run(*line, typed=None):
        arguments = [*line, "--data", str(tmp_path)]
        return CliRunner().invoke(cli.build(line[0]), arguments, typed, catch_exceptions=False).stdout.strip()

    return run


def test_secrets_are_shown_once_and_stored_as_private_digests(access, tmp_path):
    secrets = access.first_password(), access.add_token("grafana"), Sessions(access).open()
    assert Access(tmp_path).first_password() is None
    assert sorted(file.name for file in tmp_path.iterdir()) == ["access.json", "sessions.json"]
    for file in tmp_path.iterdir():
        assert file.stat().st_mode & 0o077 == 0
        assert not any(secret in file.read_text() for secret in secrets)


def test_a_reset_reaches_a_running_server_and_logs_browsers_out(access, run):
    old, token, sessions = access.first_password(), access.add_token("grafana"), Sessions(access)
    session = sessions.open()
    new = run("password")
    assert (access.is_password(new), access.is_password(old), sessions.is_open(session)) == (True, False, False)
    assert access.find_token(token)


def test_a_chosen_password_matches_however_its_accents_are_typed(access, run):
    run("password", "--choose", typed="caf\u00e9 au lait\n" * 2)
    assert access.is_password("cafe\u0301 au lait")
    with pytest.raises(SettingsError, match="8 to 256"):
        run("password", "--choose", typed="short\n" * 2)


def test_the_token_commands(access, run):
    token = run("token", "add", "Grafana", "--read-only")
    assert access.find_token(token).read_only
    assert run("token", "list").startswith("grafana\t")
    with pytest.raises(SettingsError, match="already"):
        run("token", "add", "grafana")
    run("token", "remove", "grafana")
    assert access.find_token(token) is None


def test_a_mistyped_folder_is_not_taken_for_a_reset(tmp_path):
    with pytest.raises(StorageError, match="does not exist"):
        Access.existing(tmp_path / "typo")


def test_credentials_from_a_newer_version_are_left_alone(access, tmp_path):
    (tmp_path / "access.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(StorageError, match="newer"):
        access.first_password()


def test_a_session_outlives_a_restart_but_not_its_lifetime(access):
    session = Sessions(access, clock=lambda: 0).open()
    assert Sessions(access, clock=lambda: LIFETIME - 1).is_open(session)
    assert not Sessions(access, clock=lambda: LIFETIME).is_open(session)


def test_many_addresses_share_one_limit_that_lifts_in_time():
    now = 0
    guesses = LoginRateLimit(lambda: now)
    assert not any(guesses.admit(f"address {number}") for number in range(MAX_TOTAL))
    assert guesses.admit("another") == WINDOW
    now = WINDOW
    assert guesses.admit("another") == 0
