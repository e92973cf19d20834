"""The object model: how much a crop looks like a person, a vehicle or an animal."""

from io import BytesIO
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from stillwatch.errors import StorageError
from stillwatch.protocol.crops import MAX_SIDE, Crop
from stillwatch.protocol.labels import Kind, Scores
from stillwatch_host.labels.weights import onnx_file

COCO_CLASSES: dict[Kind, slice] = {
    "person": slice(1, 2),
    "vehicle": slice(2, 10),  # bicycle, car, motorcycle, aeroplane, bus, train, lorry, boat
    "animal": slice(16, 26),  # bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe
}
MIN_OVERLAP = 0.2  # intersection over union with the object, so that a parked car behind it does not count
PADDING = 124, 116, 104  # the mean colour of the model's training pictures


class Model:
    """Runs on one thread, so that it leaves the other cores to the recorder."""

    def __init__(self, folder: Path | None = None) -> None:
        """Downloads the weights on first use, unless `folder` holds them. Raises StillwatchError."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        path = onnx_file(MAX_SIDE, folder)
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise StorageError(f"cannot load {path} ({type(error).__name__}); delete it to have it remade") from None
        self.runs = 0

    def score(self, crop: Crop) -> Scores:
        """For each kind, the probability of the likeliest detection that coincides with the crop's object."""
        pixels, box = _letterbox(crop)
        probabilities, boxes = self._session.run(None, {"pixels": pixels})
        self.runs += 1
        matches = probabilities[_overlaps(boxes, box) >= MIN_OVERLAP]
        return {
            kind: round(float(matches[:, classes].sum(axis=1).max(initial=0)), 3)
            for kind, classes in COCO_CLASSES.items()
        }


def _letterbox(crop: Crop) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """The picture, scaled and padded to the model's square, and the object's box in fractions of that."""
    picture = Image.open(BytesIO(crop.jpeg), formats=["JPEG"])
    picture.draft("RGB", (MAX_SIDE, MAX_SIDE))
    share = np.divide(picture.size, max(picture.size))
    width, height = np.ceil(share * MAX_SIDE).astype(int).tolist()
    square = Image.new("RGB", (MAX_SIDE, MAX_SIDE), PADDING)
    square.paste(picture.convert("RGB").resize((width, height), Image.Resampling.BICUBIC))
    origin, end = np.reshape(crop.region, (2, 2))
    return np.asarray(square), (np.reshape(crop.box, (2, 2)) - origin) / np.maximum(end - origin, 1e-9) * share


def _overlaps(boxes: NDArray[np.float32], corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Intersection over union of each box, given by centre and size, with one given by two corners."""
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    shared = np.minimum(centres + sizes / 2, corners[1]) - np.maximum(centres - sizes / 2, corners[0])
    intersections = shared.clip(0).prod(axis=1)
    return np.asarray(intersections / (sizes.prod(axis=1) + (corners[1] - corners[0]).prod() - intersections))
