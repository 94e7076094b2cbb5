"""HTTP requests that time out, back off and honour Retry-After."""

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

TIMEOUT = (10.0, 120.0)
"""Seconds to connect, and seconds that a server may stay silent."""
RETRIES = 4
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
PASSING_FAULTS = (429, 500, 502, 503, 504)


def open_session() -> requests.Session:
    retry = Retry(
        total=RETRIES,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=PASSING_FAULTS,
        retry_after_max=LONGEST_WAIT_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def why_unreachable(error: BaseException) -> str:
    """The innermost cause. The outer ones repeat the address, secrets and all."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    plain = isinstance(error, OSError) and not isinstance(error, requests.RequestException)
    return str(error) if plain else type(error).__name__
