"""A clip of each event, from a little before it, as fragmented MP4 that is journalled while the event goes on.

The seconds before an event fit in memory only when compressed, so a source that sends raw frames is encoded all day.
"""

from stillwatch_edge.features.clips.feature import Clips

__all__ = ["Clips"]
