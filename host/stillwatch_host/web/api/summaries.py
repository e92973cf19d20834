"""A day in a minute: the video synopsis of a filter's events, rendered as a background job."""

from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response

from stillwatch.errors import StillwatchError
from stillwatch.events.types import Box
from stillwatch_host.web.api.models import ApiModel, JobState
from stillwatch_host.web.api.parameters import TheStore, TheVideos, Where
from stillwatch_host.web.jobs import Job

if TYPE_CHECKING:
    from stillwatch_host.export.summary import Summary

router = APIRouter(prefix="/summaries", tags=["summaries"])


class Appearance(ApiModel):
    event: str
    start: float
    """Seconds into the video."""
    boxes: list[Box]
    """One for each frame from then on, in fractions of the picture."""


class Contents(ApiModel):
    rate: float
    """Frames a second."""
    duration: float
    events: int
    appearances: list[Appearance]


def _finished(job: Job["Summary"]) -> "Summary":
    if (summary := job.result) is None:
        raise HTTPException(409, job.error or f"This summary is {job.state}.")
    return summary


@router.post("", status_code=202)
def start_summary(videos: TheVideos, store: TheStore, where: Where, time_zone: ZoneInfo | None = None) -> JobState:
    """`time_zone`, such as `Europe/Paris`, is that of the captions. By default it is the host's."""
    from stillwatch_host.export.summary import write_summary

    def work(job: Job["Summary"]) -> "Summary":
        summary = write_summary(store, where, videos.summaries.path(job.id), job.report, time_zone)
        if not all(map(store.events.get, {each.event for each in summary.appearances})):
            raise StillwatchError("one of its events was deleted while it was being made")
        return summary

    return JobState.model_validate(videos.summaries.start(work))


@router.get("/{job}")
async def get_summary(videos: TheVideos, job: str) -> JobState:
    return JobState.model_validate(videos.summaries.get(job))


@router.delete("/{job}", status_code=204)
def cancel_summary(videos: TheVideos, job: str) -> None:
    videos.summaries.get(job).cancel()


@router.get("/{job}/video.mp4", response_class=FileResponse)
def get_summary_video(videos: TheVideos, job: str) -> Response:
    _finished(videos.summaries.get(job))
    return FileResponse(videos.summaries.path(job), media_type="video/mp4")


@router.get("/{job}/objects")
def get_summary_objects(videos: TheVideos, job: str) -> Contents:
    """Which event's object is where in each frame."""
    from stillwatch_host.export.summary import RATE

    summary = _finished(videos.summaries.get(job))
    appearances = [Appearance.model_validate(each) for each in summary.appearances]
    return Contents(rate=RATE, duration=summary.duration, events=summary.events, appearances=appearances)
