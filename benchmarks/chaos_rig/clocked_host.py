"""`stillwatch`, on a calendar clock that can be set.

python -m benchmarks.chaos_rig.clocked_host FOLDER ARGUMENTS...
"""

import sys
import time
from pathlib import Path

from stillwatch_host import cli


def main():
    error, true_time = Path(sys.argv.pop(1), "host-clock"), time.time
    time.time = lambda: true_time() + float(error.read_text())
    cli.main()


if __name__ == "__main__":
    main()
