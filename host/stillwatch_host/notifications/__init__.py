"""Notifications, sent through Apprise."""

from stillwatch_host.notifications.notifier import Notifier
from stillwatch_host.notifications.recipients import Recipient, read_recipients

__all__ = ["Notifier", "Recipient", "read_recipients"]
