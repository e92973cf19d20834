"""Sanitising untrusted text for logs and error messages."""


def printable(text: str, limit: int = 300) -> str:
    """Truncate to `limit` characters, and replace control characters with `?`."""
    return "".join(character if character.isprintable() else "?" for character in text[:limit])
