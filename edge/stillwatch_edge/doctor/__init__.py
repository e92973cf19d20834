"""`stillwatch-edge doctor`: checks all that the daemon depends on, and says how to fix each failure."""

import grp
import logging
import os
import pwd
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stillwatch.errors import SettingsError, StillwatchError
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system.services import EDGE, has_systemd
from stillwatch_edge.doctor import checks
from stillwatch_edge.doctor.checks import CheckWarningError


def run_checks(config: Path | None = None, **flags: object) -> bool:
    """Print a line for each check, and return whether none failed. With no arguments, check the service."""
    logging.getLogger("stillwatch.mqtt").setLevel(logging.ERROR)  # its warnings are our findings
    logging.getLogger("stillwatch_edge.cameras").setLevel(logging.ERROR)
    of_service = config is None and not any(flags.values()) and EDGE.unit.exists() and has_systemd()
    passed = [_report("system", checks.system), _report("clock", checks.clock)]
    try:
        settings = _service_settings() if of_service else load_settings(config, **flags)
    except StillwatchError as error:
        return _print("FAIL", "settings", str(error))
    _print("ok", "settings", f"{EDGE.settings if of_service else config or 'no file'}, for the camera {settings.name}")
    camera = partial(checks.camera, settings)
    if of_service:
        passed.append(_report("service", checks.service))
        if passed[-1]:
            camera = partial(checks.camera_of_service, EDGE.show("StatusText"))
        _switch_to_service_user()
    passed.append(_report("camera", camera))
    passed += [
        _report(check.__name__, partial(check, settings)) for check in (checks.broker, checks.disk, checks.speed)
    ]
    return all(passed)


def _service_settings() -> Settings:
    if os.geteuid():
        raise SettingsError(f"only root can read {EDGE.settings}; run it again with sudo")
    return load_settings(EDGE.settings, state=EDGE.state)


def _switch_to_service_user() -> None:
    """So that what the service may not read or write fails here too, and its compiled kernels are used."""
    user = pwd.getpwnam(EDGE.name)
    os.environ["NUMBA_CACHE_DIR"] = str(EDGE.cache)
    os.chdir("/")
    os.initgroups(user.pw_name, grp.getgrnam("video").gr_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)


def _report(subject: str, check: Callable[[], str]) -> bool:
    try:
        return _print("ok", subject, check())
    except CheckWarningError as warning:
        return _print("note", subject, str(warning))
    except (StillwatchError, OSError) as error:
        return _print("FAIL", subject, str(error))


def _print(outcome: str, subject: str, finding: str) -> bool:
    print(f"{outcome:5}{subject:10}{finding}", flush=True)
    return outcome != "FAIL"
