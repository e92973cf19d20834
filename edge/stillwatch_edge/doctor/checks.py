"""Each check returns what it found, or raises an error that says how to fix it."""

import os
import platform
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ByteSize

from stillwatch.errors import BrokerError, ServiceError, SourceError, StillwatchError, StorageError
from stillwatch.mqtt import MqttClient
from stillwatch.settings.schema import Settings
from stillwatch.simulation import Scene
from stillwatch.system.services import Service, has_systemd
from stillwatch.system.units import MIB
from stillwatch_edge.cameras import open_camera
from stillwatch_edge.daemon import system_stats
from stillwatch_edge.daemon.warm_up import prepare_detector
from stillwatch_edge.features.access_check import check_access
from stillwatch_edge.features.watchdog import WATCHING
from stillwatch_edge.journal.journal import DISK_RESERVE

if TYPE_CHECKING:
    from stillwatch_edge.cameras.timing import Decoding

SENSORS = Path("/sys/class/hwmon")
MIN_MEMORY, MIN_DISK = 300 * MIB, DISK_RESERVE
THROTTLING_TEMPERATURE = 80.0  # °C, at which a Pi begins to throttle
EARLIEST_YEAR = 2026
BROKER_TIMEOUT, CAMERA_TIMEOUT, SAMPLE_SECONDS = 8.0, 20.0, 1.5


class CheckWarningError(StillwatchError):
    """It will work, but the user should know."""


def system(sensors: Path = SENSORS, temperature: Callable[[], float | None] = system_stats.temperature) -> str:
    model = Path("/proc/device-tree/model")
    board = model.read_text().strip("\0") if model.exists() else platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    found = f"{board}, {_size(memory)} of memory, Python {platform.python_version()}"
    for alarm in sensors.glob("*/in0_lcrit_alarm"):
        if alarm.with_name("name").read_text().strip() == "rpi_volt" and int(alarm.read_text()):
            raise StillwatchError(f"{found}: the voltage is too low; use a better power supply or a shorter cable")
    if (degrees := temperature() or 0) >= THROTTLING_TEMPERATURE:
        raise CheckWarningError(f"{found}: at {degrees:.0f} °C it slows down; give it shade, air or a heat sink")
    if memory < MIN_MEMORY:
        raise CheckWarningError(f"{found}: that is tight; lower gpu_mem in config.txt, or set `clips: off`")
    return found


def clock(wall_clock: Callable[[], float] = time.time) -> str:
    now = datetime.fromtimestamp(wall_clock(), UTC)
    found, remedy = f"{now:%Y-%m-%d %H:%M} UTC", "connect the network and run `sudo timedatectl set-ntp true`"
    if now.year < EARLIEST_YEAR:
        raise StillwatchError(f"{found} is in the past, so TLS cannot work; {remedy}")
    ask = ["timedatectl", "show", "--value", "--property=NTPSynchronized"]
    if has_systemd() and subprocess.run(ask, capture_output=True).stdout.strip() == b"no":
        raise CheckWarningError(f"{found}, not set from the network; if that is wrong, {remedy}")
    return found


def service(unit: Service) -> str:
    state = unit.show("SubState")
    if state == "running":
        return f"{unit.name} is running"
    if state == "start":
        raise ServiceError("it is still starting, which takes minutes the first time; ask again later")
    if state == "dead":
        raise ServiceError(f"it is stopped; run `sudo systemctl start {unit.name}`")
    raise unit.failure()


def camera_of_service(status: str) -> str:
    """The service has the camera, and nobody else can open it."""
    if not status.startswith(WATCHING):
        raise SourceError(status)
    return f"the service says: {status}"


def camera(settings: Settings) -> str:
    with open_camera(settings) as source:
        source.source.urgent = True  # or a stream gives only the frames that are analysed while nothing moves
        if not (first := source.read(CAMERA_TIMEOUT)):
            raise SourceError(f"no frame came in {CAMERA_TIMEOUT:g} s; check the cable or the address")
        picture, last, count = first.picture(), first, 0
        while last.frame.time - first.frame.time < SAMPLE_SECONDS and (capture := source.read(CAMERA_TIMEOUT / 4)):
            last, count = capture, count + 1
        if source.trouble:
            raise SourceError(source.trouble)
    rate = count / (last.frame.time - first.frame.time) if count else 0
    found = f"{picture.width}x{picture.height} at {rate:.0f} frames a second"
    if last.frame.in_full_range().luma.max() < 16:
        raise CheckWarningError(f"{found}, but all black; take the cover off the lens, or add light")
    return found


def decoding(settings: Settings) -> str:
    """Of the stream to detect on, which is decoded all the time."""
    timed, found = _time_decoding(settings.source, settings)
    remedy = "use the camera's small stream as source, and this one as clip_source"
    if timed.possible_rate < timed.rate:
        raise SourceError(f"{found}, which is too slow; {remedy}")
    if timed.possible_rate < 2 * timed.rate:
        raise CheckWarningError(f"{found}, which leaves little to spare; {remedy}")
    return found


def clips(settings: Settings) -> str:
    """The stream to record, which is copied unless its picture has to be changed."""
    timed, found = _time_decoding(str(settings.clip_source), settings)
    if (settings.privacy or settings.rotation or settings.flip != "none") and timed.possible_rate < 2 * timed.rate:
        remedy = "set them in the camera itself, or record a smaller stream"
        raise CheckWarningError(f"{found}, and with privacy, rotation or flip must also encode it; {remedy}")
    return found


def _time_decoding(address: str, settings: Settings) -> tuple["Decoding", str]:
    from stillwatch_edge.cameras.timing import time_decoding  # PyAV is slow to import

    timed = time_decoding(address, settings)
    assert timed, "only a folder has no decoder"
    stream = f"{timed.codec} {timed.width}x{timed.height} at {timed.rate:.0f} frames a second"
    return timed, f"{stream}; this machine decodes {timed.possible_rate:.0f}"


def broker(settings: Settings) -> str:
    deadline = time.monotonic() + BROKER_TIMEOUT
    with MqttClient(settings.broker) as mqtt:
        while not mqtt.wait_until_connected(0.1):
            if mqtt.trouble or time.monotonic() > deadline:
                raise BrokerError(mqtt.trouble or f"{settings.broker.url} does not answer; check the address and port")
    if trouble := check_access(settings):
        raise BrokerError(trouble)
    return f"{settings.broker.url} lets us in"


def disk(settings: Settings) -> str:
    state = settings.state_folder.absolute()
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        remedy = "check its owner, and that the disk is not read-only"
        raise StorageError(f"cannot write in {nearest}: {error.strerror}; {remedy}") from None
    free = shutil.disk_usage(nearest).free
    found = f"{_size(free)} free for {state}"
    if free < MIN_DISK:
        raise StorageError(f"only {found}; delete something, or pictures and clips cannot be kept")
    used = sum(file.stat().st_size for file in state.rglob("*") if file.is_file())
    if free + used < (budget := sum(size for _, size in settings.journal)):
        raise CheckWarningError(f"{found}, but the journal may take {_size(budget)}; make room, or lower journal.clips")
    return found


def speed(settings: Settings, timer: Callable[[], float] = time.perf_counter) -> str:
    """The detector alone, over the simulated scene's first ten seconds."""
    detector = prepare_detector(settings.detector)
    seconds, count = 0.0, 0
    for frame in Scene().frames(10, rate=15):
        began = timer()
        detector.process(frame)
        seconds, count = seconds + timer() - began, count + 1
    rate = count / seconds
    found = f"this board analyses {rate:.0f} frames a second, and {settings.rate:g} are needed"
    if rate < settings.rate:
        raise StillwatchError(f"{found}; lower rate, or stop other programs")
    if rate < 2 * settings.rate:
        raise CheckWarningError(f"{found}, which leaves little to spare; lower rate if frames are dropped")
    return found


def _size(count: int) -> str:
    return ByteSize(count).human_readable(decimal=True, separator=" ")
