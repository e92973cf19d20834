"""`stillwatch-edge`, on a calendar clock that can be set, printing a line for each record that it makes.

python -m benchmarks.chaos_rig.traced_camera FOLDER ARGUMENTS...
"""

import hashlib
import json
import os
import sys
import time
from pathlib import Path

from stillwatch_edge import cli
from stillwatch_edge.daemon import system_stats
from stillwatch_edge.journal import ERASED, Journal


def digest(data):
    return hashlib.sha256(data).hexdigest()


def trace(payload):
    if payload == ERASED:
        return payload
    line, _, body = payload.partition(b"\n")
    header = json.loads(line) | {"body": digest(body), "length": len(body), "rules": None, "sightings": None}
    os.write(1, json.dumps(header).encode() + b"\n")
    return payload


def main():
    folder, true_time, append = Path(sys.argv.pop(1)), time.time, Journal.append
    time.time = lambda: true_time() + float((folder / "clock").read_text())
    system_stats.boot_id = (folder / "boot").read_text
    Journal.append = lambda self, lane, encode, **how: append(self, lane, lambda number: trace(encode(number)), **how)
    cli.main()


if __name__ == "__main__":
    main()
