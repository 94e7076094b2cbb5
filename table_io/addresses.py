"""Web addresses that are safe to show and to store."""

from urllib.parse import urlsplit


def public_url(url: str) -> str:
    """The address without the parts that can hold a password or a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
