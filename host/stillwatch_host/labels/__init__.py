"""Labelling objects as person, vehicle or animal. Loading the model needs the `labels` extra."""

import os

# Both libraries report on their use to their makers, unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
