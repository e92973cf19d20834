"""The daemon's plug-ins. Each is a `Feature`, and `registry.py` lists them."""
