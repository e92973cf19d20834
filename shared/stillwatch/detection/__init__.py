"""The detector: a chain of small stages around the background model. `chain.py` shows their order."""
