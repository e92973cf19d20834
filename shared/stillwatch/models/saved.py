"""A model on disk: an `.npz` of a JSON header and one array, pixel by pixel. Nothing in it is pickled."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillwatch.errors import StorageError
from stillwatch.models.checks import is_picture
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT

VERSION = 1


def write_model(path: Path, header: dict[str, Any], values: NDArray[np.float32]) -> None:
    """Write `values`, shaped `(height, width, slots, fields)`. A failure leaves any older file as it was."""
    partial = path.parent / f"{path.name}.partial"
    try:
        with partial.open("wb") as file:
            np.savez(file, header=json.dumps({"version": VERSION, **header}), values=values)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise StorageError(f"Cannot save the model to {path} ({error.strerror}): choose another place.") from error


def read_model(path: Path) -> tuple[dict[str, Any], NDArray[np.float32]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(str(archive["header"]))
            if header["version"] > VERSION:
                raise StorageError(f"{path} was saved by a newer Stillwatch, in format {header['version']}: upgrade.")
            values = archive["values"]
    except OSError as error:
        raise StorageError(f"Cannot read the model {path} ({error.strerror}): check the path.") from error
    except (zipfile.BadZipFile, EOFError, KeyError, MemoryError, NotImplementedError, TypeError, ValueError) as error:
        raise damaged(path) from error
    if not _is_valid(values):
        raise damaged(path)
    return header, values


def damaged(path: Path) -> StorageError:
    return StorageError(f"{path} is damaged, or is not a saved model: give a file that Mixture.save wrote.")


def _is_valid(values: NDArray[Any]) -> bool:
    return bool(
        values.dtype == np.float32
        and values.ndim == 4
        and is_picture((values.shape[3] - MEAN, *values.shape[:2]))
        and np.isfinite(values).all()
        and (values[..., WEIGHT] >= 0).all()
        and (values[..., VARIANCE] > 0).all()
    )
