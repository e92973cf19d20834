"""The options that turn labelling on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model

Labels = Annotated[
    bool,
    typer.Option(
        "--labels",
        envvar="STILLWATCH_LABELS",
        help="Label objects as person, vehicle or animal. Downloads a 167 MB model, once.",
        rich_help_panel="Labels",
    ),
]
LabelsModel = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER",
        parser=lambda text: Path(text).expanduser(),
        help="Label with the model in this folder, and download nothing.",
        rich_help_panel="Labels",
    ),
]


def model_loader(folder: Path | None) -> Callable[[], "Model"]:
    """Fails at once if the `labels` extra is missing, and leaves the slow part to the function that it returns."""
    from stillwatch_host.labels.model import Model

    return partial(Model, folder)
