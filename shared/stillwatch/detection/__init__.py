"""From frames to events, as a chain of small stages. `detector.py` shows the chain."""
