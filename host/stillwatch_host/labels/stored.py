"""Labelling the objects of a stored event, one crop at a time."""

import logging
import time
from typing import TYPE_CHECKING, NamedTuple

from stillwatch.protocol.labels import Scores
from stillwatch_host.labels.verdict import decide, is_settled
from stillwatch_host.store import Store, StoredEvent

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model

log = logging.getLogger(__name__)


class Progress(NamedTuple):
    changed: bool = False
    """The object has a new label."""
    more: bool = False
    """It has further crops to score."""


def score_next(store: Store, model: "Model", event: StoredEvent, object: int) -> Progress:
    """Run the model at most once, and store what follows from that."""
    if not (waiting := store.labels.next_crop(event, object)):
        return Progress()
    scores: Scores = {}
    if not is_settled(waiting.earlier):
        try:
            scores = model.score(waiting.crop)
        except Exception as error:  # it is passed over, or it would be tried for ever
            log.warning("A crop of event %s could not be labelled: %s", event.id, error)
    label = decide(object, [*waiting.earlier, scores]) if scores else None
    changed = store.labels.save(event, waiting.key, scores, label, round(time.time() - event.started, 3))
    return Progress(changed, waiting.more)
