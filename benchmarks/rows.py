"""How a benchmark hands its headline figures to `make bench`."""

import json
import os
from pathlib import Path

COLLECTOR = "STILLWATCH_BENCH_ROWS"
"""The environment variable in which the runner names the file that gathers the rows."""


def row(what, value, unit="", *, at_least=None, at_most=None):
    """Print one figure beside its aim, and add it to the runner's table if there is one."""
    aim, met = "", None
    if at_least is not None:
        aim, met = f"at least {_quantity(at_least, unit)}", value >= at_least
    if at_most is not None:
        aim, met = f"at most {_quantity(at_most, unit)}", value <= at_most
    measured, verdict = _quantity(value, unit), "" if met is None else "met" if met else "MISSED"
    print(f"{what}: {measured}" + (f" ({aim}: {verdict})" if aim else ""), flush=True)
    if collector := os.environ.get(COLLECTOR):
        with Path(collector).open("a") as file:
            print(json.dumps([what, measured, aim, verdict]), file=file)


def _quantity(value, unit):
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return number + unit if unit in ("", "x", "%") else f"{number} {unit}"
