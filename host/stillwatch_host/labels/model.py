"""The object model: how much a crop looks like a person, a vehicle or an animal."""

from io import BytesIO
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from stillwatch.errors import StorageError
from stillwatch.protocol.crops import MAX_SIDE, Crop, touches_edge
from stillwatch.protocol.labels import Kind, Scores
from stillwatch_host.labels.weights import onnx_file

COCO_CLASSES: dict[Kind, slice] = {
    "person": slice(1, 2),
    "vehicle": slice(2, 10),  # bicycle, car, motorcycle, aeroplane, bus, train, lorry, boat
    "animal": slice(16, 26),  # bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe
}
MIN_OVERLAP = 0.2  # intersection over union with the object, so that a parked car behind it does not count
MIN_ANIMAL = 24  # pixels long. The model takes smaller people for birds and dogs, which would withhold their alerts
MAX_CUT_OFF_ANIMAL = 0.5  # too low a score for a label by itself, since the top of a head can look like an animal
STRIDE = 32  # pixels for each cell of the backbone's output
FREQUENCIES = 64  # of the position embedding, along each axis


class Model:
    """Runs on one thread, so that it leaves the other cores to the recorder."""

    def __init__(self, folder: Path | None = None) -> None:
        """Downloads the weights on first use, unless `folder` holds them. Raises StillwatchError."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        path = onnx_file(folder)
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise StorageError(f"cannot load {path} ({type(error).__name__}); delete it to have it remade") from None
        self.runs = 0

    def score(self, crop: Crop) -> Scores:
        """For each kind, the probability of the likeliest detection that coincides with the crop's object."""
        picture = Image.open(BytesIO(crop.jpeg), formats=["JPEG"])
        origin, end = np.reshape(crop.region, (2, 2))
        box = (np.reshape(crop.box, (2, 2)) - origin) / np.maximum(end - origin, 1e-9)
        length = ((box[1] - box[0]) * picture.size).max()
        probabilities, boxes = self._session.run(None, _inputs(picture))
        self.runs += 1
        matches = probabilities[_overlaps(boxes, box) >= MIN_OVERLAP]
        scores = {
            kind: round(float(matches[:, classes].sum(axis=1).max(initial=0)), 3)
            for kind, classes in COCO_CLASSES.items()
        }
        if length < MIN_ANIMAL:
            scores["animal"] = 0.0
        elif touches_edge(crop.box):
            scores["animal"] = min(scores["animal"], MAX_CUT_OFF_ANIMAL)
        return scores


def _inputs(picture: Image.Image) -> dict[str, NDArray[np.generic]]:
    """The picture is scaled to a whole number of cells, and never padded: DETR would misplace its boxes."""
    columns, rows = (max(round(side / max(picture.size) * MAX_SIDE / STRIDE), 1) for side in picture.size)
    picture.draft("RGB", (MAX_SIDE, MAX_SIDE))
    pixels = picture.convert("RGB").resize((columns * STRIDE, rows * STRIDE), Image.Resampling.BICUBIC)
    positions = np.hstack([_waves(rows).repeat(columns, axis=0), np.tile(_waves(columns), (rows, 1))])
    return {"pixels": np.asarray(pixels), "positions": positions}


def _waves(cells: int) -> NDArray[np.float32]:
    """The sine position embedding along one axis: for each cell, interleaved sines and cosines."""
    angles = np.arange(1, cells + 1)[:, None] / cells * 2 * np.pi / 10_000 ** (np.arange(FREQUENCIES) / FREQUENCIES)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1, dtype=np.float32).reshape(cells, -1)


def _overlaps(boxes: NDArray[np.float32], corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Intersection over union of each box, given by centre and size, with one given by two corners."""
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    shared = np.minimum(centres + sizes / 2, corners[1]) - np.maximum(centres - sizes / 2, corners[0])
    intersections = shared.clip(0).prod(axis=1)
    return np.asarray(intersections / (sizes.prod(axis=1) + (corners[1] - corners[0]).prod() - intersections))
