"""Tuning by replay: the camera's own rule code, run again on logged tracks."""

from stillwatch_host.tuning.current import rules_in
from stillwatch_host.tuning.firings import WouldCross, WouldLoiter
from stillwatch_host.tuning.preview import Dropped, Preview, preview
from stillwatch_host.tuning.search import Suggestion, suggest

__all__ = ["Dropped", "Preview", "Suggestion", "WouldCross", "WouldLoiter", "preview", "rules_in", "suggest"]
