"""Ubuntu's AppArmor profile lets Mosquitto read only under /etc/mosquitto, unless a local rule adds a folder."""

import re
import shlex
from pathlib import Path

PROFILES = Path("/etc/apparmor.d")
_NAMES = ("mosquitto", "usr.sbin.mosquitto")  # Ubuntu's, and the one that Mosquitto's own source has


def remedy(folder: Path) -> str | None:
    """The shell command that lets Mosquitto read this folder, or None if it has no profile."""
    name = next((name for name in _NAMES if (PROFILES / name).exists()), None)
    if name is None:
        return None
    rule = '"{}/*" r,'.format(re.sub(r'([\\"*?\[\]{}^])', r"\\\1", str(folder.resolve())))
    append = f"printf '%s\\n' {shlex.quote(rule)} | sudo tee -a {PROFILES / 'local' / name}"
    return f"{append} && sudo apparmor_parser -r {PROFILES / name}"
