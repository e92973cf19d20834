"""Publishing logged events on MQTT again, as a background job."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from stillwatch.protocol.topics import REPLAY_PREFIX
from stillwatch.settings.broker import DISCOVERY_PREFIX, Prefix
from stillwatch_host import replay
from stillwatch_host.recorder import Recorder
from stillwatch_host.web.api.models import ApiModel, JobState
from stillwatch_host.web.api.parameters import TheRecorder, TheStore, Where
from stillwatch_host.web.jobs import Job, Jobs

Target = Annotated[
    Literal["replay", "home-assistant", "live"],
    Query(description="The replay prefix; the same, with a twin device in Home Assistant; or the cameras' own prefix."),
]

router = APIRouter(prefix="/replays", tags=["replays"])


async def _replays(request: Request) -> Jobs[None]:
    replays: Jobs[None] = request.app.state.replays
    return replays


def _plan(
    store: TheStore,
    where: Where,
    id: Annotated[str | None, Query(description="One event.")] = None,
    speed: Annotated[float, Query(ge=0.1, le=1000)] = 1,
    longest_wait: Annotated[float, Query(ge=0, le=86_400, description="Seconds between events, at most.")] = 2,
) -> replay.Plan | None:
    return replay.plan(store, replace(where, id=id), speed, longest_wait)


TheReplays = Annotated[Jobs[None], Depends(_replays)]
ThePlan = Annotated[replay.Plan | None, Depends(_plan)]


class ReplayPlan(ApiModel):
    events: int
    seconds: float
    """About how long it takes."""
    topics: str
    """The topic filter that receives it."""


def _prefix(recorder: Recorder, target: str) -> str:
    return recorder.prefix if target == "live" else REPLAY_PREFIX


@router.get("/plan")
def plan_replay(recorder: TheRecorder, plan: ThePlan, target: Target = "replay") -> ReplayPlan:
    """What the same parameters would replay."""
    events, seconds = (plan.events, plan.seconds) if plan else (0, 0)
    return ReplayPlan(events=events, seconds=seconds, topics=f"{_prefix(recorder, target)}/#")


@router.post("", status_code=202)
def start_replay(
    replays: TheReplays,
    recorder: TheRecorder,
    plan: ThePlan,
    target: Target = "replay",
    discovery_prefix: Prefix = DISCOVERY_PREFIX,
) -> JobState:
    """`discovery_prefix` is where the twin is announced, as set in Home Assistant's MQTT integration."""
    if plan is None:
        raise HTTPException(404, "No events match.")

    def work(job: Job[None]) -> None:
        replay.replay(
            recorder.store,
            plan,
            recorder.mqtt.broker,
            _prefix(recorder, target),
            home_assistant=target == "home-assistant",
            discovery_prefix=discovery_prefix,
            progress=lambda done, total: job.report(done / total),
        )

    return JobState.model_validate(replays.start(work))


@router.get("")
async def list_replays(replays: TheReplays) -> list[JobState]:
    return [JobState.model_validate(job) for job in replays.all()]


@router.get("/{job}")
async def get_replay(replays: TheReplays, job: str) -> JobState:
    return JobState.model_validate(replays.get(job))


@router.delete("/{job}", status_code=204)
def stop_replay(replays: TheReplays, job: str) -> None:
    """It leaves no state switched on."""
    replays.get(job).cancel()
