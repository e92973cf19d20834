"""Recorded events in the formats of other programs."""
