"""When and where events happen."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from stillwatch_host.web.api.models import ApiModel
from stillwatch_host.web.api.parameters import TheStore, Where

router = APIRouter(prefix="/activity", tags=["activity"])


class HeatMap(ApiModel):
    cells: list[list[int]]
    """Rows from the top: how many events touched each cell."""
    events: int
    """How many were counted: the newest matches, up to 10,000."""


class LineCounts(ApiModel):
    camera: str
    line: str
    inwards: int = Field(serialization_alias="in")
    outwards: int = Field(serialization_alias="out")


class Places(ApiModel):
    zones: list[str]
    lines: list[str]


class Names(ApiModel):
    cameras: dict[str, Places]
    """Each camera that has events, even if it has been forgotten."""
    labelled: bool
    """Whether any object has a label."""


@router.get("/names")
def get_names(store: TheStore) -> Names:
    """What recorded events can be filtered by."""
    return Names.model_validate({"cameras": store.activity.names(), "labelled": store.labels.any()})


@router.get("/crossings")
def count_crossings(store: TheStore, where: Where) -> list[LineCounts]:
    """How often each line was crossed in the matching events; with `label`, by objects that have it."""
    counts = {(each.camera, each.line, each.direction): each.crossings for each in store.activity.crossings(where)}
    return [
        LineCounts(
            camera=camera,
            line=line,
            inwards=counts.get((camera, line, "in"), 0),
            outwards=counts.get((camera, line, "out"), 0),
        )
        for camera, line in sorted({key[:2] for key in counts})
    ]


@router.get("/timeline")
def get_timeline(store: TheStore, where: Where, bins: Annotated[int, Query(ge=1, le=10_000)] = 24) -> list[int]:
    """How many events started in each of some equal spans between `since` and `until`."""
    if where.since is None or where.until is None or where.since >= where.until:
        raise HTTPException(422, "A timeline needs a `since`, and an `until` that is later.")
    return store.activity.timeline(where, where.since, where.until, bins=bins)


@router.get("/heat-map")
def get_heat_map(store: TheStore, where: Where) -> HeatMap:
    return HeatMap.model_validate(store.activity.heat_map(where))
