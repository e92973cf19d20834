"""The detector's output: sightings, events and results, and the rules that turn tracks into events."""
