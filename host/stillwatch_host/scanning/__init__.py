"""The work behind `stillwatch scan` and `stillwatch compare`. It needs nothing from the `host` extra."""
