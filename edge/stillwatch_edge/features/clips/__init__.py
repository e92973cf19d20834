"""An MP4 clip of each event, from a little before it.

Video is encoded all the time, since the seconds before an event would not fit in memory in any other form.
"""

from stillwatch_edge.features.clips.feature import Clips

__all__ = ["Clips"]
