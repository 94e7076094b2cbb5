"""Write files and folders whole or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `path` if the block succeeds.

    The caller holds the folder's lock, so the hidden name is fixed and the next run overwrites
    whatever a killed one left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        _flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_if_changed(path: Path, content: bytes) -> None:
    """Write the file only if its content differs, so that an upload can skip it by its date."""
    if not (path.is_file() and path.read_bytes() == content):
        with atomic_file(path) as partial:
            partial.write_bytes(content)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, which becomes `path` if the block succeeds.

    It never replaces a folder that holds anything. The caller holds the parent's lock.
    """
    partial = path.with_name(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        flush_files(partial)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def flush_files(folder: Path) -> None:
    """Force every file below a folder onto the disk."""
    for file in folder.rglob("*"):
        if file.is_file():
            _flush(file)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
