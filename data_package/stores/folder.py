"""A store in a local folder, where a lock orders the publishers and a rename adds a version."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from filecmp import cmp
from functools import partial
from pathlib import Path

from filelock import FileLock

from data_package.stores.base import CHANGES, NotFound, WritableStore
from ridescore_core import atomic_file, flush_files, write_if_changed


class FolderStore(WritableStore):
    def __init__(self, folder: Path) -> None:
        self.local = folder

    def at(self, name: str = "") -> Path:
        return self.local / name

    def fetch(self, name: str, path: Path, limit: int) -> Path:
        if not self.at(name).is_file():
            raise NotFound(f"{self.at(name)} is missing")
        with self.at(name).open("rb") as file:
            return self._save(name, iter(partial(file.read, 2**20), b""), 0, path, limit)

    def names(self, folder: str = "") -> set[str]:
        tops = [self.at(folder)] if folder else self.local.glob("[!.]*")
        paths = (path for top in tops for path in (top, *top.rglob("*")))
        return {path.relative_to(self.local).as_posix() for path in paths if path.is_file()}

    def write(self, name: str, content: bytes) -> None:
        write_if_changed(self.at(name), content)

    def copy(self, source: str, target: str) -> None:
        old = self.at(target)
        if not (
            old.exists() and (old.samefile(self.at(source)) or cmp(self.at(source), old, False))
        ):
            with atomic_file(self.at(target)) as copy:
                copy.unlink(missing_ok=True)
                try:
                    copy.hardlink_to(self.at(source))
                except OSError:  # The file system has no hard links.
                    shutil.copyfile(self.at(source), copy)

    def delete(self, names: Iterable[str]) -> None:
        for name in names:
            self.at(name).unlink(missing_ok=True)
            self.at(name).with_name(f".{self.at(name).name}.partial").unlink(missing_ok=True)
            with suppress(OSError):  # at the first folder that is not empty
                for folder in Path(name).parents[:-1]:
                    (self.local / folder).rmdir()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.local.mkdir(parents=True, exist_ok=True)
        with FileLock(self.local.with_name(f".{self.local.name}.lock")):
            yield

    @contextmanager
    def commit(self) -> Iterator[Path]:
        scratch = self.at(".partial")
        staged, retired = scratch / "new", scratch / "old"
        shutil.rmtree(scratch, ignore_errors=True)
        staged.mkdir(parents=True)
        try:
            yield staged
            flush_files(staged)
            # A version's page of changes comes before it, and its archive after it.
            tops = sorted(path for path in staged.iterdir() if path.name != CHANGES)
            moves = {p: self.local / p.relative_to(staged) for p in staged.glob(f"{CHANGES}/*")}
            moves |= {path: self.at(path.name) for path in tops}
            retired.mkdir()
            for number, target in enumerate(moves.values()):
                if target.exists():  # in one step, so that nobody meets half of an old draft
                    target.rename(retired / str(number))
            for path, target in moves.items():
                target.parent.mkdir(exist_ok=True)
                path.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
