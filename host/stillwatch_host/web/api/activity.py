"""When and where events happen."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from stillwatch_host.web.api.models import ApiModel
from stillwatch_host.web.api.parameters import TheStore, Where

router = APIRouter(prefix="/activity", tags=["activity"])


class HeatMap(ApiModel):
    cells: list[list[int]]
    """Rows from the top: how many events touched each cell."""
    events: int
    """How many were counted: the newest matches, up to 10,000."""


@router.get("/timeline")
def get_timeline(store: TheStore, where: Where, bins: Annotated[int, Query(ge=1, le=10_000)] = 24) -> list[int]:
    """How many events started in each of some equal spans between `since` and `until`."""
    if where.since is None or where.until is None or where.since >= where.until:
        raise HTTPException(422, "A timeline needs a `since`, and an `until` that is later.")
    return store.activity.timeline(where, where.since, where.until, bins=bins)


@router.get("/heat-map")
def get_heat_map(store: TheStore, where: Where) -> HeatMap:
    return HeatMap.model_validate(store.activity.heat_map(where))
