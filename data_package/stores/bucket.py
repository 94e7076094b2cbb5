"""A store in a bucket, where conditional writes order the publishers.

A commit uploads its files to `.pending/<turn>/<id>/`, and then creates `.claims/<turn>`, which only
one publisher can. The files are then copied into place, with the descriptor last. Every transaction
first finishes the last claim's copying, so a publisher that is killed leaves nothing to wait for.
"""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, NotFoundError, PreconditionError
from obstore.store import from_url

from data_package.descriptor import DESCRIPTOR
from data_package.stores.base import CHANGES, NotFound, Superseded, WritableStore
from ridescore_core import CannotRun, UserError, data_folder

RETRIES = 4
MAX_COPY_BYTES = 5 * 10**9
"""S3 copies no larger object by itself, so such a one passes through this machine."""

_CLAIMS, _PENDING = ".claims", ".pending"
_PART_BYTES = 16 * 2**20
"""An upload may have 10,000 parts, so this allows a file of 156 GiB."""
_CLIENT: Any = {"allow_http": True, "timeout": timedelta(hours=2)}
"""Plain HTTP is used only if the user's endpoint names it. The timeout covers a whole download."""


class BucketStore(WritableStore):
    def __init__(self, url: str) -> None:
        self._url, self._turn = url.rstrip("/"), 0
        self.local = data_folder() / ".buckets" / re.sub(r"[^\w.-]+", "-", self._url)
        retries: Any = {"max_retries": RETRIES}
        with self._errors():
            self._bucket = from_url(self._url, client_options=_CLIENT, retry_config=retries)

    def at(self, name: str = "") -> str:
        return f"{self._url}/{name}" if name else self._url

    def fetch(self, name: str, path: Path, limit: int) -> Path:
        with self._errors(name):
            found = obstore.get(self._bucket, name)
            size = found.meta["size"]
            return self._save(name, map(bytes, found.stream()), size, path, limit)

    def names(self, folder: str = "") -> set[str]:
        with self._errors(folder):
            pages = obstore.list(self._bucket, folder or None, chunk_size=1000)
            return {each["path"] for page in pages for each in page}

    def write(self, name: str, content: bytes) -> None:
        with suppress(NotFound), self._errors(name):
            if obstore.get(self._bucket, name).bytes() == content:
                return
        self._put(name, content)

    def copy(self, source: str, target: str) -> None:
        with self._errors(source):
            found = obstore.head(self._bucket, source)
            with suppress(FileNotFoundError, NotFoundError):
                if found["e_tag"] and found["e_tag"] == obstore.head(self._bucket, target)["e_tag"]:
                    return
            if found["size"] <= MAX_COPY_BYTES:
                obstore.copy(self._bucket, source, target)
                return
        with TemporaryDirectory(prefix="ridescore-") as scratch:
            self._put(target, self.fetch(source, Path(scratch, "file"), found["size"]))

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(NotFound), self._errors(name):
                obstore.delete(self._bucket, name)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._turn = self._last_turn()
        if self._turn:
            self._finish(self.read(f"{_CLAIMS}/{self._turn}", 1024).decode())
        try:
            yield
        except UserError:  # It may come of having read a version that was still being copied.
            if self._last_turn() != self._turn:
                raise Superseded from None
            raise

    @contextmanager
    def commit(self) -> Iterator[Path]:
        turn, upload = self._turn + 1, uuid4().hex
        pending = f"{_PENDING}/{turn}/{upload}"
        with TemporaryDirectory(prefix="ridescore-") as scratch:
            yield Path(scratch)
            for path in sorted(Path(scratch).rglob("*")):
                if path.is_file():
                    self._put(f"{pending}/{path.relative_to(scratch).as_posix()}", path)
        with self._errors():
            try:
                obstore.put(self._bucket, f"{_CLAIMS}/{turn}", upload.encode(), mode="create")
            except (AlreadyExistsError, PreconditionError):
                # The claim is ours if a first attempt arrived, and only its answer was lost.
                if self.read(f"{_CLAIMS}/{turn}", 1024).decode() != upload:
                    raise Superseded from None
        self._turn = turn
        self._finish(upload)

    def _last_turn(self) -> int:
        turns = (name.rpartition("/")[2] for name in self.names(_CLAIMS))
        return max((int(turn) for turn in turns if turn.isdecimal()), default=0)

    def _finish(self, upload: str) -> None:
        """Copy this turn's files into place, and delete every upload that can no longer win."""
        prefix, pending = f"{_PENDING}/{self._turn}/{upload}/", self.names(_PENDING)
        files = [name.removeprefix(prefix) for name in pending if name.startswith(prefix)]
        with suppress(NotFound):  # Someone else has copied them all, and begun to delete them.
            for name in sorted(files, key=_copy_order):
                self.copy(prefix + name, name)
        turns = {name: re.match(rf"{_PENDING}/(\d+)/", name) for name in pending}
        self.delete(name for name, turn in turns.items() if turn and int(turn[1]) <= self._turn)

    def _put(self, name: str, content: bytes | Path) -> None:
        """Upload a file for browsers too. No cache may keep it, since it may be withdrawn."""
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        attributes = {"Content-Type": media_type, "Cache-Control": "no-cache"}
        with self._errors(name):
            obstore.put(self._bucket, name, content, attributes=attributes, chunk_size=_PART_BYTES)

    @contextmanager
    def _errors(self, name: str = "") -> Iterator[None]:
        """Turn the library's errors into plain ones, without a URL's secret query."""
        try:
            yield
        except (FileNotFoundError, NotFoundError):
            raise NotFound(f"{self.at(name)} is missing") from None
        except (BaseError, ValueError) as error:
            cause = re.sub(r"(://[^\s?]*)\?\S*", r"\1", str(error).partition("\n\nDebug source")[0])
            raise CannotRun(f"{self} could not be used: {' '.join(cause.split())}") from None


def _copy_order(name: str) -> tuple[bool, bool, bool, str]:
    """Return a key that puts a version's data first, then what links to it, then its descriptor."""
    return name.endswith(f"/{DESCRIPTOR}"), name.endswith(".html"), name.startswith(CHANGES), name
