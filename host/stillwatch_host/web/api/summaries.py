"""A day in a minute: the video synopsis of a filter's events, rendered as a background job."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import FileResponse, Response

from stillwatch.events.types import Box
from stillwatch_host.export.summary import RATE, Summary, write_summary
from stillwatch_host.web.api.models import ApiModel, JobState
from stillwatch_host.web.api.parameters import TheStore, Where
from stillwatch_host.web.jobs import Job, Jobs

MAX_RUNNING = 2

router = APIRouter(prefix="/summaries", tags=["summaries"])


class Summaries(Jobs[Summary]):
    def __init__(self, folder: Path) -> None:
        super().__init__("summary", MAX_RUNNING, lambda id: self.path(id).unlink(missing_ok=True))
        self._folder = folder

    def path(self, id: str) -> Path:
        return self._folder / f"summary-{id}.mp4"

    def start(self, work: Callable[[Job[Summary]], Summary]) -> Job[Summary]:
        """The oldest gives way, since its viewer has usually closed or reloaded the page."""
        running = [job for job in self.all() if job.state == "running"]
        if len(running) >= MAX_RUNNING:
            running[0].cancel()
        return super().start(work)

    def discard_with(self, events: Collection[str]) -> None:
        """Discard the summaries that show any of these events."""
        for job in self.all():
            if (summary := job.result) and not {each.event for each in summary.appearances}.isdisjoint(events):
                job.cancel()


async def _summaries(request: Request) -> Summaries:
    summaries: Summaries = request.app.state.summaries
    return summaries


TheSummaries = Annotated[Summaries, Depends(_summaries)]


class Appearance(ApiModel):
    event: str
    start: float
    """Seconds into the video."""
    boxes: list[Box]
    """One for each frame from then on, in fractions of the picture."""


class Contents(ApiModel):
    rate: float = RATE
    """Frames a second."""
    duration: float
    events: int
    appearances: list[Appearance]


def _finished(job: Job[Summary]) -> Summary:
    if (summary := job.result) is None:
        raise HTTPException(409, job.error or f"This summary is {job.state}.")
    return summary


@router.post("", status_code=202)
def start_summary(
    summaries: TheSummaries, store: TheStore, where: Where, time_zone: ZoneInfo | None = None
) -> JobState:
    """`time_zone`, such as `Europe/Paris`, is that of the captions. By default it is the host's."""
    job = summaries.start(lambda job: write_summary(store, where, summaries.path(job.id), job.report, time_zone))
    return JobState.model_validate(job)


@router.get("/{job}")
async def get_summary(summaries: TheSummaries, job: str) -> JobState:
    return JobState.model_validate(summaries.get(job))


@router.delete("/{job}", status_code=204)
def cancel_summary(summaries: TheSummaries, job: str) -> None:
    summaries.get(job).cancel()


@router.get("/{job}/video.mp4", response_class=FileResponse)
def get_summary_video(summaries: TheSummaries, job: str) -> Response:
    _finished(summaries.get(job))
    return FileResponse(summaries.path(job), media_type="video/mp4")


@router.get("/{job}/objects")
def get_summary_objects(summaries: TheSummaries, job: str) -> Contents:
    """Which event's object is where in each frame."""
    return Contents.model_validate(_finished(summaries.get(job)))
