"""The host tools: record, show, replay and tune."""
