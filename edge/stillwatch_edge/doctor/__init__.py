"""`stillwatch-edge doctor`: checks all that the daemon depends on, and says how to fix each failure."""

import grp
import logging
import multiprocessing
import os
import pwd
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from stillwatch.errors import StillwatchError
from stillwatch.settings.camera import source_kind
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system.services import Service
from stillwatch_edge.doctor import checks
from stillwatch_edge.doctor.checks import CheckWarningError


def run_checks(config: Path | None = None, **flags: object) -> bool:
    """Check a camera that is run by hand. Prints a line for each check, and returns whether none failed."""
    passed = _check_machine()
    if not (settings := _load(config, **flags)):
        return False
    return _check_camera(settings, partial(checks.camera, settings)) and passed


def check_services(cameras: Sequence[Service]) -> bool:
    """As `run_checks`, for installed cameras. Needs root."""
    passed = [_check_machine()]
    for camera in cameras:
        if len(cameras) > 1:
            print()
        passed.append(_check_service(camera))
    return all(passed)


def _check_machine() -> bool:
    logging.getLogger("stillwatch.mqtt").setLevel(logging.ERROR)  # its warnings are our findings
    logging.getLogger("stillwatch_edge.cameras").setLevel(logging.ERROR)
    return all([_report("system", checks.system), _report("clock", checks.clock)])


def _load(config: Path | None, **flags: object) -> Settings | None:
    try:
        settings = load_settings(config, **flags)
    except StillwatchError as error:
        _print("FAIL", "settings", str(error))
        return None
    _print("ok", "settings", f"{config or 'no file'}, for the camera {settings.name}")
    return settings


def _check_service(service: Service) -> bool:
    if not (settings := _load(service.settings, state=service.state)):
        return False
    running = _report("service", partial(checks.service, service))
    camera = partial(checks.camera, settings)
    if running:
        camera = partial(checks.camera_of_service, service.show("StatusText"))
    return _as_user_of(service, partial(_check_camera, settings, camera)) and running


def _check_camera(settings: Settings, camera: Callable[[], str]) -> bool:
    passed = [_report("camera", camera)]
    streams = []
    if passed[0] and source_kind(settings.source) == "stream":
        streams = [checks.decoding, checks.clips] if settings.clip_source else [checks.decoding]
    for check in *streams, checks.broker, checks.disk, checks.speed:
        passed.append(_report(check.__name__, partial(check, settings)))
    return all(passed)


def _as_user_of(service: Service, check: Callable[[], bool]) -> bool:
    """Check in a child process as the service's user, so that what it may not read or write fails here too."""

    def run() -> None:
        user = pwd.getpwnam(service.user)
        os.environ["NUMBA_CACHE_DIR"] = str(service.cache)
        os.chdir("/")
        os.initgroups(user.pw_name, grp.getgrnam("video").gr_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
        sys.exit(not check())

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    return child.exitcode == 0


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
