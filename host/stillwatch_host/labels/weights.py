"""Fetching the model's weights, and converting them to ONNX. Both happen once."""

import hashlib
import logging
from pathlib import Path

from huggingface_hub import cached_assets_path, hf_hub_download

from stillwatch.errors import SettingsError, StillwatchError, StorageError
from stillwatch.system.files import FolderLock, write_atomically

log = logging.getLogger(__name__)

REPOSITORY, REVISION = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
FILE, SHA256 = "model.safetensors", "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
URL = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE}"
GRAPH_VERSION = 1  # raise it when `detr` changes, so that no older graph is used


def onnx_file(folder: Path | None = None) -> Path:
    """The converted model, in Hugging Face's cache. Its weights come from `folder`, or else are downloaded."""
    if folder and not (folder / FILE).is_file():
        raise SettingsError(f"there is no {FILE} in {folder}; save {URL} there")
    try:
        cache = cached_assets_path("stillwatch", REPOSITORY, REVISION)
        path = cache / f"graph-{GRAPH_VERSION}.onnx"
        with FolderLock(cache, wait=True):
            if not path.exists():
                write_atomically(path, _convert(folder / FILE if folder else download()), mode=0o644)
    except OSError as error:
        remedy = "HF_HOME names the folder in which it is kept"
        raise StorageError(f"cannot prepare the object model: {error}; {remedy}") from None
    return path


def download() -> Path:
    log.info("Fetching the object model %s (167 MB) from huggingface.co. This happens once.", REPOSITORY)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False))
    except Exception as error:  # the client raises its HTTP library's errors as well as its own
        remedy = f"check the network, or save {URL} in a folder and name that with --labels-model"
        raise StillwatchError(f"cannot download the object model ({type(error).__name__}); {remedy}") from None


def _convert(weights: Path) -> bytes:
    from safetensors.numpy import load_file

    from stillwatch_host.labels import detr

    with weights.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != SHA256:
            raise SettingsError(f"{weights} is damaged, or is another model; replace it with {URL}")
    graph: bytes = detr.build(load_file(weights)).SerializeToString()
    return graph
