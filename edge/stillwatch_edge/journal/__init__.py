"""The camera's own copy of every record, from which a recorder fills its gaps."""

from stillwatch_edge.journal.journal import Journal

__all__ = ["Journal"]
