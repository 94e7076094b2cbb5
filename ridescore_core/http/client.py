"""An HTTP client that retries and limits its load. Its errors never contain a URL or a secret."""

import re
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any, TypeVar
from urllib.parse import unquote_plus, urljoin, urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_auth_from_url, select_proxy
from urllib3.exceptions import HTTPError

from ridescore_core.errors import CannotRun
from ridescore_core.formatting import printable
from ridescore_core.http import hosts
from ridescore_core.http.logs import muted_logs
from ridescore_core.http.urls import is_web_address

USER_AGENT = "ridescore (a toolkit that fetches and watches open data)"
TIMEOUT = (10.0, 120.0)
"""Seconds to connect, and seconds that a server may stay silent."""
DEADLINE_SECONDS = 1800
MAX_JSON_BYTES = 300_000_000
"""The limit on a JSON response, which is read into memory."""
RETRIES = 4
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
_RETRY_STATUSES = (408, 429, 500, 502, 503, 504)
_PENDING_WAITS = (1, 2, 4, 8, 15, 15, 15, 30, 30, *[60] * 13)
"""The pauses, in units of `BACKOFF_SECONDS`, while a server prepares a download: 15 minutes."""

_TOO_BUSY = (429, 503)
"""With these statuses, Retry-After applies to the whole host."""
_REDIRECTS = 20
_CHUNK = 1 << 16
_SHORTEST_SECRET = 4
_SECRET_PARAMETER = re.compile(r"(?:^|&)(?!f=|f?q=)[^&=]*=([^&]+)")
_TOKEN = re.compile(r"(?=[\w-]*\d)[\w-]{16,}")


T = TypeVar("T")


class Unreachable(CannotRun):
    """A download failed or was refused. The message contains no secret."""

    def __init__(self, detail: str, gone: bool = False) -> None:
        super().__init__(detail)
        self.gone = gone
        """Whether the server says that the resource does not exist."""


class TransientError(Unreachable):
    """A failure that is worth retrying. A `read` callback raises it for an error sent as 200."""


class Pending(Unreachable):
    """The server is still preparing the download, as ArcGIS Hub does on demand."""

    def __init__(self, retry_after: float) -> None:
        super().__init__("HTTP 202 Accepted: its server has not finished preparing it")
        self.retry_after = retry_after


def wait_for_pending(waits_so_far: int, retry_after: float) -> bool:
    """Sleep until a pending download is worth another request, or return False to give up."""
    if waits_so_far >= len(_PENDING_WAITS):
        return False
    time.sleep(max(retry_after, BACKOFF_SECONDS * _PENDING_WAITS[waits_so_far]))
    return True


@dataclass
class Client:
    home: str = field(repr=False)
    """The URL that the user gave. Its password and `headers` are sent to its host only."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    block_private_addresses: bool = False
    """Whether to refuse a link or redirect from a public address to a private one."""
    from_public_host: bool = False
    """Whether the URLs to fetch came from a public host, so that none may be private."""
    saw_public_host: bool = field(default=False, init=False)
    """Whether a request went to a public host. It is tracked only while blocking."""

    def get(
        self,
        url: str,
        read: Callable[[requests.Response], T],
        headers: Mapping[str, str] | None = None,
        statuses: Collection[int] = (),
    ) -> T:
        """Do as `get_if_ready` does, but wait for a download that is being prepared."""
        waits = 0
        while True:
            try:
                return self.get_if_ready(url, read, headers, statuses)
            except Pending as pending:
                if not wait_for_pending(waits, pending.retry_after):
                    raise
            waits += 1

    def get_if_ready(
        self,
        url: str,
        read: Callable[[requests.Response], T],
        headers: Mapping[str, str] | None = None,
        statuses: Collection[int] = (),
        method: str = "GET",
    ) -> T:
        """Fetch the URL and return `read(response)`. A `TransientError` retries both.

        `read` is given a 200 or one of `statuses`. A 202 raises `Pending` at once.
        """
        host, attempt = _host(url), 0
        while True:
            retry_after = 0.0
            try:
                with self._open(method, url, headers or {}) as response:
                    retry_after, status = _retry_after(response), response.status_code
                    if status in _TOO_BUSY:
                        _host(response.url).back_off(retry_after)
                    problem = f"HTTP {status} {responses.get(status, '')}".strip()
                    if status in _RETRY_STATUSES:
                        raise TransientError(problem)
                    host.failures_in_a_row = 0
                    if status == 202 and retry_after <= LONGEST_WAIT_SECONDS:
                        raise Pending(retry_after)
                    if status != 200 and status not in statuses:
                        raise Unreachable(problem, gone=status in (404, 410))
                    return read(response)
            except TransientError as error:
                if attempt >= RETRIES or retry_after > LONGEST_WAIT_SECONDS or host.is_down:
                    host.failures_in_a_row += 1
                    raise Unreachable(self.redact(str(error))) from None
            time.sleep(max(retry_after, BACKOFF_SECONDS * 2**attempt))
            attempt += 1

    def redact(self, text: str) -> str:
        """Return a server's message with any of our secrets in it replaced by `***`."""
        parts = urlsplit(self.home)
        given = [*get_auth_from_url(self.home), *self.headers.values()]
        values = _SECRET_PARAMETER.findall(parts.query)
        given += [*values, *map(unquote_plus, values), *_TOKEN.findall(parts.path)]
        secrets = {word for each in given for word in each.split() if len(word) >= _SHORTEST_SECRET}
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return printable(text)

    @contextmanager
    def _open(
        self, method: str, url: str, headers: Mapping[str, str]
    ) -> Iterator[requests.Response]:
        """Follow redirects and yield the final response. Each hop is checked like the first."""
        session, is_public = requests.Session(), self.from_public_host
        try:
            for _ in range(_REDIRECTS):
                host = _host(url)
                request = self._request(session, method, url, headers)
                settings = session.merge_environment_settings(request.url, {}, True, None, None)
                is_proxied = bool(select_proxy(request.url or "", settings["proxies"]))
                addresses: list[str] = []
                if self.block_private_addresses:
                    addresses, is_public = _checked_addresses(
                        request.url or "", is_public, is_proxied
                    )
                    self.saw_public_host |= is_public
                with _connection_slot(host), _send(request, addresses, settings) as response:
                    if not (target := session.get_redirect_target(response)):
                        yield response
                        return
                    session.cookies.update(response.cookies)
                    url = urljoin(url, target)
        except (requests.RequestException, HTTPError) as error:
            raise TransientError(f"the download failed: {_cause(error)}") from None
        raise Unreachable("the download failed: it is redirected without end")

    def _request(
        self, session: requests.Session, method: str, url: str, headers: Mapping[str, str]
    ) -> requests.PreparedRequest:
        request = requests.Request(method, url, {"User-Agent": USER_AGENT, **headers})
        try:
            url = requests.Request(method, url).prepare().url or ""  # as it will be sent
            if not session.should_strip_auth(self.home, url):  # type: ignore[no-untyped-call]
                request.headers |= self.headers
                login = get_auth_from_url(self.home)
                request.auth = login if any(login) else None
            # Unless this is off, a password from .netrc is sent too, and replaces our header.
            session.trust_env = not (self.headers or self.block_private_addresses)
            return session.prepare_request(request)
        except ValueError:
            raise Unreachable("the download failed: its address is malformed") from None
        finally:
            session.trust_env = True


def body_chunks(response: requests.Response) -> Iterator[bytes]:
    deadline = time.monotonic() + DEADLINE_SECONDS
    for chunk in response.iter_content(_CHUNK):
        if time.monotonic() > deadline:
            raise Unreachable(f"the download took more than {DEADLINE_SECONDS} seconds")
        yield chunk


def json_of(response: requests.Response, shape: Any = Any) -> Any:
    """Decode the response as `shape`, or raise `msgspec.ValidationError`."""
    raw = bytearray()
    for chunk in body_chunks(response):
        raw += chunk
        if len(raw) > MAX_JSON_BYTES:
            raise Unreachable(f"refused: its answer holds more than {MAX_JSON_BYTES:,} bytes")
    try:
        return msgspec.json.decode(raw.removeprefix(BOM_UTF8), type=shape)
    except msgspec.ValidationError:
        raise
    except (ValueError, RecursionError):
        raise TransientError("its answer was cut short or is not JSON") from None


def http_date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


class _Adapter(HTTPAdapter):
    """Connects to the IP address that was checked, so that a second look-up cannot differ."""

    def build_connection_pool_key_attributes(self, request: Any, *args: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, *args, **named)
        if address := getattr(request, "address", None):
            name = {"server_hostname": host["host"]} if host["scheme"] == "https" else {}
            return {**host, "host": address}, {**pool, **name}
        return host, pool


_ADAPTER = _Adapter(pool_connections=32, pool_maxsize=hosts.CONNECTIONS)


@muted_logs("urllib3")  # Its records quote the path and query, which may hold a token.
def _send(request: Any, addresses: list[str], settings: Mapping[str, Any]) -> requests.Response:
    for request.address in addresses:
        request.headers["Host"] = urlsplit(request.url).netloc.rpartition("@")[2]
        if request.address != addresses[-1]:
            with suppress(requests.ConnectionError):
                return _ADAPTER.send(request, timeout=TIMEOUT, **settings)
    return _ADAPTER.send(request, timeout=TIMEOUT, **settings)


def _checked_addresses(url: str, is_public: bool, is_proxied: bool) -> tuple[list[str], bool]:
    """Return the IP addresses to use (none behind a proxy), and whether they are public."""
    try:
        addresses = hosts.resolve(urlsplit(url).hostname or "")
    except (OSError, UnicodeError):
        if not is_proxied:
            raise TransientError("the download failed: its host is not known") from None
        return [], True
    public = list(map(hosts.is_public, addresses))
    if (is_public := is_public or any(public)) and not all(public):
        raise Unreachable("refused: a public catalogue leads to a private address")
    return [] if is_proxied else addresses, is_public


def _host(url: str) -> hosts.Host:
    if not is_web_address(url):
        raise Unreachable("refused: it leads to no http:// or https:// address")
    parts = urlsplit(url)
    return hosts.HOSTS.at(parts.hostname or "", parts.port)


@contextmanager
def _connection_slot(host: hosts.Host) -> Iterator[None]:
    with host.connections:
        while pause := host.pause:
            if pause > LONGEST_WAIT_SECONDS or host.is_down:
                raise Unreachable("its host has asked, with Retry-After, to be left alone for now")
            time.sleep(pause)
        yield


def _retry_after(response: requests.Response) -> float:
    text = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]*\.?[0-9]+", text):
        return float(text)
    moment = http_date(text)
    return (moment - datetime.now(UTC)).total_seconds() if moment else 0.0


def _cause(error: BaseException) -> str:
    """Describe the innermost exception. The outer ones repeat the URL with its secrets."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, OSError) and not isinstance(error, requests.RequestException):
        return error.strerror or str(error)
    return "its answer was cut short or garbled"
