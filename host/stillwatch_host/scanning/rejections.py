"""`scan --explain`: the tracks that made no event, listed and drawn."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.imaging.frame import Frame
from stillwatch_host.scanning.listing import print_table, printable_name
from stillwatch_host.scanning.outcomes import Outcome
from stillwatch_host.scanning.progress import clock

if TYPE_CHECKING:
    from stillwatch.detection.explain import Candidate


def print_rejections_as_json(outcome: Outcome) -> None:
    for track in outcome.rejected:
        _, box = track.boxes[len(track.boxes) // 2]
        line = {
            "source": outcome.name,
            "rejected": track.reason,
            "track": track.track,
            "started": round(track.started, 3),
            "duration": round(track.ended - track.started, 3),
            "box": [round(edge, 4) for edge in box],
            "confidence": round(track.confidence, 3),
            "needed": round(track.needed, 3),
            "features": track.features,
        }
        print(json.dumps(line), flush=True)


def print_rejections(outcomes: list[Outcome]) -> None:
    rows = [
        {
            "Video": printable_name(outcome.name) if len(outcomes) > 1 else "",
            "Rejected track": str(track.track),
            "Start": clock(track.started),
            "End": clock(track.ended),
            "Confidence": f"{track.confidence:.0%} of {track.needed:.0%}",
            "Reason": track.reason,
            "Features": ", ".join(f"{name}={value:.2g}" for name, value in track.features.items()),
        }
        for outcome in outcomes
        for track in sorted(outcome.rejected, key=lambda track: track.started)
    ]
    if rows:
        print_table(rows, left={"Video", "Reason", "Features"})


def draw_candidates(frame: Frame, candidates: Iterable["Candidate"]) -> Frame:
    """Outlines the unconfirmed tracks in white, each with its number and its confidence."""
    luma = Image.fromarray(frame.luma).copy()
    pen, scale = ImageDraw.Draw(luma), np.tile(luma.size, 2)
    for candidate in candidates:
        left, top, right, bottom = candidate.box * scale
        pen.rectangle((left, top, right, bottom), outline=235, width=1 + max(luma.size) // 1200)
        corner, text = (left + 1, max(top - 12, 0)), f"{candidate.track}: {candidate.confidence:.0%}"
        pen.rectangle(pen.textbbox(corner, text), fill=16)
        pen.text(corner, text, fill=235)
    return Frame(frame.time, np.asarray(luma), frame.chroma, frame.full_range)
