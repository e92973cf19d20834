"""`stillwatch uninstall`"""

from stillwatch.system.install_options import Purge
from stillwatch.system.services import HOST


def uninstall(purge: Purge = False) -> None:
    """Remove the service, and what install.sh put in place for it. The settings and recordings are kept."""
    HOST.remove(purge=purge)
