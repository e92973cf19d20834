"""`stillwatch label`"""

import sys
from collections import Counter
from typing import TYPE_CHECKING

from stillwatch.errors import SourceError
from stillwatch_host.commands.label_options import LabelsModel, model_loader
from stillwatch_host.commands.options import DEFAULT_DATA, Data, explain_no_match, showing_progress, with_filter
from stillwatch_host.store import EventFilter, Store, StoredEvent

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model


@with_filter
def label(where: EventFilter, data: Data = DEFAULT_DATA, labels_model: LabelsModel = None) -> None:
    """Label recorded events as person, vehicle or animal, from their clips. Labels that exist are kept."""
    load_model = model_loader(labels_model)
    with Store(data) as store:
        if not (ids := [event.id for event in store.events.each(where) if event.kind == "motion" and event.ending]):
            print(explain_no_match(store, where), file=sys.stderr)
            return
        model, outcomes = load_model(), Counter[str]()
        with showing_progress("Labelling", len(ids)) as advance:
            for id in reversed(ids):
                if event := store.events.get(id):
                    outcomes.update(_label(store, model, event))
                advance(1)
    print(f"Events: {len(ids)}. " + "; ".join(f"{name}: {count}" for name, count in outcomes.most_common()) + ".")


def _label(store: Store, model: "Model", event: StoredEvent) -> set[str]:
    """The labels of the event's objects, or why there are none."""
    from stillwatch.protocol.messages import MAX_OBJECTS
    from stillwatch_host.labels.clips import crops_from_clip
    from stillwatch_host.labels.stored import score_next

    if not store.labels.has_crops(event):
        clip, tracks = store.pictures.clip(event), store.tracks.of(event)
        if not clip or not tracks or event.clip_start is None:
            return {"no clip"}
        try:
            store.labels.add_crops(event, crops_from_clip(clip, event.clip_start, tracks))
        except SourceError:
            return {"unreadable clip"}
    for waiting in store.labels.unscored(MAX_OBJECTS, event):
        while score_next(store, model, event, waiting.object).more:
            pass
    return {each.label for each in store.labels.of(event)} or {"no object"}
