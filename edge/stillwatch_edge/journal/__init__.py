"""The camera's own copy of every record, from which a recorder fills its gaps."""

from stillwatch_edge.journal.journal import Journal
from stillwatch_edge.journal.segment import ERASED

__all__ = ["ERASED", "Journal"]
