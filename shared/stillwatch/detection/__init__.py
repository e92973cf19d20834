"""The detector: a pipeline of small stages around the background model. `pipeline.py` shows their order."""
