"""Who may use the dashboard and its API."""

from stillwatch_host.web.access.credentials import Access

__all__ = ["Access"]
