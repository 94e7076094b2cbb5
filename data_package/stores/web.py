"""A store on a web site, which can be read but not listed."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar
from urllib.parse import quote, urlsplit

from data_package.stores.base import NotFound, Store, display_name
from ridescore_core import CannotRun

if TYPE_CHECKING:
    from requests import Response

T = TypeVar("T")
Answer = Literal["a file", "HTTP 404", "HTTP 403", "a web page"]

_NEVER_THERE = "0.0.0/datapackage.json"


class _Forbidden(CannotRun):
    """The server answered 403."""


class WebStore(Store):
    def __init__(self, url: str) -> None:
        self._url = url

    def at(self, name: str = "") -> str:
        parts = urlsplit(self._url)
        path = f"{parts.path.rstrip('/')}/{quote(name)}"
        return parts._replace(path=path).geturl() if name else self._url

    def fetch(self, name: str, path: Path, limit: int) -> Path:
        from ridescore_core import body_chunks

        def save(response: "Response") -> Path:
            declared = response.headers.get("Content-Length", "")
            size = int(declared) if declared.isdecimal() else 0
            return self._save(name, body_chunks(response), size, path, limit)

        return self._get(name, save)

    def has(self, name: str) -> bool:
        """Return whether a file that is no web page is there, and raise an error if unclear.

        Some hosts answer 403, or send their front page, for a missing file. That counts as absence
        only if the host answers in the same way for a file that never exists.
        """
        answer = self._answer(name)
        if answer not in ("a file", "HTTP 404") and answer != self._answer_if_missing:
            raise CannotRun(f"{display_name(self.at(name))} may exist: the host sent {answer}")
        return answer == "a file"

    @cached_property
    def _answer_if_missing(self) -> Answer:
        return self._answer(_NEVER_THERE)

    def _answer(self, name: str) -> Answer:
        try:
            start = self._get(name, lambda response: next(response.iter_content(1024), b""))
        except NotFound:
            return "HTTP 404"
        except _Forbidden:
            return "HTTP 403"
        return "a web page" if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") else "a file"

    def _get(self, name: str, read: "Callable[[Response], T]") -> T:
        from ridescore_core import Client, Unreachable

        url = self.at(name)
        try:  # A cached index would hide the newest version.
            return Client(url).get(url, read, {"Cache-Control": "no-cache"})
        except Unreachable as error:
            other = _Forbidden if error.message.startswith("HTTP 403") else CannotRun
            error_class = NotFound if error.gone else other
            raise error_class(f"{display_name(url)} could not be fetched: {error}") from None
