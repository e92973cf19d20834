"""`/metrics`, for Prometheus."""

import shutil
from collections import Counter
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stillwatch_host.recorder import CameraState, Recorder
from stillwatch_host.web.api.parameters import TheRecorder

_ALL_ROWS = 1_000_000
_CAMERA_GAUGES = {
    "online": "Whether the camera is connected to the broker",
    "motion": "Whether an event is open",
    "last_seen_timestamp_seconds": "When its last status arrived",
    "lacking_records": "Records that it has made and the recorder has yet to fetch",
    "healthy": "Whether it is getting frames",
    "armed": "Whether it is armed",
    "tampered": "Whether it is covered, blinded or turned",
    "troubles": "Troubles that it reports",
    "frames_per_second": "Frames analysed a second",
    "processor_ratio": "The share of one core that the daemon uses",
    "memory_bytes": "The daemon's resident memory",
    "temperature_celsius": "The temperature of its processor",
    "motion_level_ratio": "The share of the frame that is foreground",
}
_CAMERA_COUNTERS = {
    "frames": "Frames analysed",
    "dropped_frames": "Frames that came while the detector was busy",
    "refused_commands": "Commands that it refused",
}

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=Response)
def metrics(recorder: TheRecorder) -> Response:
    """The host's and the cameras' figures, in Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(_Figures(recorder))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def collect(self) -> Iterator[Metric]:
        yield from self._of_host()
        readings = {camera.name: _read(camera) for camera in self._recorder.cameras()}
        for kind, meanings in ((GaugeMetricFamily, _CAMERA_GAUGES), (CounterMetricFamily, _CAMERA_COUNTERS)):
            for name, meaning in meanings.items():
                family = kind(f"stillwatch_camera_{name}", meaning, labels=["camera"])
                for camera, figures in readings.items():
                    if (value := figures.get(name)) is not None:
                        family.add_metric([camera], value)
                yield family

    def _of_host(self) -> Iterator[Metric]:
        recorder, store = self._recorder, self._recorder.store
        yield GaugeMetricFamily("stillwatch_broker_connected", "Whether the broker answers", recorder.mqtt.connected)
        yield GaugeMetricFamily("stillwatch_troubles", "Troubles on the host", len(recorder.troubles))
        yield GaugeMetricFamily("stillwatch_stored_bytes", "The database and the clips", store.used_bytes())
        yield GaugeMetricFamily("stillwatch_free_bytes", "Room on their disk", shutil.disk_usage(store.folder).free)
        yield CounterMetricFamily("stillwatch_records", "Records stored since the start", recorder.recorded)

        refused: Counter[tuple[str, ...]] = Counter()
        for refusal in recorder.refusals.all():
            refused[refusal.camera, refusal.reason] += refusal.messages
        yield _counter("refused_messages", "Messages turned away", ["camera", "reason"], refused)
        lost: Counter[tuple[str, ...]] = Counter()
        for loss in store.cameras.losses(limit=_ALL_ROWS):
            lost[loss.camera, loss.lane] += loss.records
        yield _counter("lost_records", "Records that a camera no longer had", ["camera", "lane"], lost)
        deleted: Counter[tuple[str, ...]] = Counter()
        for deletion in store.deletions.recent(limit=_ALL_ROWS):
            deleted[deletion.reason,] += deletion.events
        yield _counter("deleted_events", "Events deleted", ["reason"], deleted)


def _counter(name: str, meaning: str, labels: list[str], counts: Counter[tuple[str, ...]]) -> Metric:
    family = CounterMetricFamily(f"stillwatch_{name}", meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family


def _read(camera: CameraState) -> dict[str, float | None]:
    figures: dict[str, float | None] = {
        "online": camera.online,
        "motion": camera.motion,
        "last_seen_timestamp_seconds": camera.last_seen,
        "lacking_records": camera.pending,
    }
    if not camera.online or (status := camera.status) is None:  # stale figures would look like a well camera
        return figures
    return figures | {
        "healthy": status.health == "ok",
        "armed": status.armed,
        "tampered": status.tamper is not None,
        "troubles": len(status.troubles),
        "frames_per_second": status.rate,
        "processor_ratio": status.processor and status.processor / 100,
        "memory_bytes": status.memory,
        "temperature_celsius": status.temperature,
        "motion_level_ratio": status.level,
        "frames": status.frames,
        "dropped_frames": status.dropped,
        "refused_commands": status.refused,
    }
