"""Check web URLs, and strip their secrets."""

from urllib.parse import urlsplit


def public_url(url: str) -> str:
    """Return the URL without its login and query, which can hold a password or a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
