"""Temporary files for a reader, such as an unpacked member or a copy in UTF-8."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path

from ridescore_core import DataError

MAX_UNPACKED_BYTES = 8 << 30
"""This is far above any table that is published packed, and below what fills a disk."""


class Scratch:
    """A temporary folder that is made on first use, and deleted with this object."""

    _folder: Path | None = None

    def path(self, name: str) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="table-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        return self._folder / name

    def unpack(self, chunks: Iterable[bytes], name: str) -> Path:
        with (path := self.path(name)).open("xb") as file:
            for chunk in chunks:
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise DataError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
                file.write(chunk)
        return path
