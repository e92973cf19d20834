"""`stillwatch uninstall`"""

from stillwatch.system import services
from stillwatch.system.install_options import Purge


def uninstall(purge: Purge = False) -> None:
    """Remove the service, and what install.sh put in place for it. The settings and recordings are kept."""
    services.uninstall([services.HOST], purge=purge)
