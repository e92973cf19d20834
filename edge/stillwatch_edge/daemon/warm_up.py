"""Compiles or loads the kernels before the first frame. The installer runs this module to fill the cache."""

import sys
from typing import TYPE_CHECKING

from stillwatch.settings.detector import DetectorSettings
from stillwatch.settings.model import ModelSettings

if TYPE_CHECKING:
    from stillwatch.detection.detector import Detector


def prepare_detector(settings: DetectorSettings) -> "Detector":
    from stillwatch.detection.detector import Detector, prepare

    prepare(settings)
    return Detector(settings)


if __name__ == "__main__":
    prepare_detector(DetectorSettings(model=ModelSettings.model_validate_json(sys.argv[1])))
