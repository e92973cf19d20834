"""`stillwatch uninstall`"""

from stillwatch.installing import Purge
from stillwatch.service import HOST


def uninstall(purge: Purge = False) -> None:
    """Remove the service, and what install.sh put in place for it. The settings and recordings are kept."""
    HOST.remove(purge=purge)
