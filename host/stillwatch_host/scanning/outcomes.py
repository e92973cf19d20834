"""What a scan concludes about each source. People delete what it calls empty, so any doubt rules that out."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stillwatch.events.types import Event

if TYPE_CHECKING:
    from stillwatch.detection.explain import RejectedTrack


class Verdict(Enum):
    """The values are the headings under which sources are listed."""

    MOTION = "with motion"
    UNREADABLE = "could not be read"
    UNJUDGED = "could not be judged"
    EMPTY = "empty"
    OTHER = "neither videos nor photos"


@dataclass(slots=True)
class Finding:
    source: str
    event: Event
    """Without its sightings, which would take too much memory in a long scan."""
    time: datetime | None
    """When it started, if the source says when it was recorded."""
    details: dict[str, Any]
    """Its objects, crossings, loitering and changes, as JSON."""
    labels: tuple[str, ...] = ()
    picture: bytes | None = None
    """A small JPEG of its best frame."""
    clip: Path | None = None


@dataclass(slots=True)
class Outcome:
    name: str
    files: tuple[Path, ...]
    verdict: Verdict
    summary: str
    """One line, which gives the reason for any doubt."""
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    picture: bytes | None = None
    """A small JPEG of the frame with most foreground, by which a person can judge what the detector could not."""
    rejected: list["RejectedTrack"] = field(default_factory=list)
