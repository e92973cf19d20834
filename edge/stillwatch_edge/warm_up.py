"""Gets the detector's kernels ready before the first frame, and explains the wait if they have to be compiled."""

import logging
from typing import TYPE_CHECKING

from stillwatch.settings.detector import DetectorSettings

if TYPE_CHECKING:
    from stillwatch.detection.detector import Detector

log = logging.getLogger(__name__)


def ready_detector(settings: DetectorSettings) -> "Detector":
    from stillwatch.detection.detector import Detector, prepare

    prepare(settings)
    return Detector(settings)
