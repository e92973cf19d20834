"""A day in a minute, by video synopsis: objects from different times play together over the camera's background.

Y. Pritch, A. Rav-Acha and S. Peleg, "Nonchronological video synopsis and indexing", 2008.
"""

from stillwatch_host.export.summary.render import Appearance, Summary, write_summary
from stillwatch_host.export.summary.tubes import RATE

__all__ = ["RATE", "Appearance", "Summary", "write_summary"]
