"""The data files that a stage reads for itself, noted while it runs.

Python reports each file that it opens and each folder that it lists. Arrow and GDAL open theirs
unseen, so any path that the stage's own code names or hands to a library is noted as well.
"""

# ruff: noqa: PTH110, PTH113 (unlike pathlib, os.path takes any text without raising)

import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath
from types import FrameType
from typing import Any

from drift.watch.entries import disguised
from ridescore_assets import stages
from table_io.whole_files import sha256_of

_ROOT = Path(stages.__file__).parents[2]
_STAGES = Path(stages.__file__).parent
_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), f"{sys.prefix}/share")
_NOT_DATA = tuple(map(Path, ("/proc", "/sys", "/dev", "/etc", "/usr/share", *_LIBRARIES)))
_IN_ROOT = "<project>/"
_FILE_NAME = re.compile(r"[^\0\n]{0,4000}\w\.[A-Za-z]\w{0,9}")
_SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")
_READERS = ("read", "scan", "dataset")
_LISTS = ("os.listdir", "os.scandir")
_ABSENT = "absent"


def changed_files(files: Mapping[str, str]) -> list[str]:
    """Those that are no longer as they were noted."""
    paths = {_path(name): state for name, state in files.items()}
    return [str(path) for path, state in paths.items() if _state(path) != state]


@contextmanager
def noting_files(but: Iterable[Path]) -> Iterator[dict[str, str]]:
    """Gives each file's state, from just before it was first read."""
    notes, profiler, loaded = _Notes(set(but)), sys.getprofile(), set(sys.modules)
    _audited().append(notes)
    sys.setprofile(notes.profile)
    try:
        yield notes.files
    finally:
        sys.setprofile(profiler)
        _audited().remove(notes)
        _forget(sys.modules.keys() - loaded)


@dataclass(eq=False)
class _Notes:
    seen: set[Path]
    files: dict[str, str] = field(default_factory=dict)
    entered: set[object] = field(default_factory=set)
    is_busy: bool = False

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect" or (event == "open" and not details[2] & os.O_WRONLY):
            self.note(details[0])
        elif event in _LISTS and "importlib" not in sys._getframe(2).f_code.co_filename:
            self.note(details[0], is_folder=True)

    def profile(self, frame: FrameType, event: str, result: object) -> None:
        if event not in ("call", "return"):
            return
        code = frame.f_code
        if _is_own(code.co_filename):
            if event == "return" and code not in self.entered:
                self.entered.add(code)
                self.named([*code.co_consts, *frame.f_globals.values()])
        elif frame.f_back and _is_own(frame.f_back.f_code.co_filename):
            values = list(frame.f_locals.values()) if event == "call" else [result]
            self.named(values)
            if event == "call" and values and code.co_name.startswith(_READERS):
                self.read_whole(values[0])

    def named(self, values: Iterable[object]) -> None:
        """A `Path` counts even while its file is absent. Text may be anything."""
        for value in values:
            is_name = isinstance(value, PurePath | str) and _FILE_NAME.fullmatch(str(value))
            if is_name and (isinstance(value, PurePath) or os.path.isfile(str(value))):
                self.note(value)

    def read_whole(self, place: object) -> None:
        """A reader takes a file of any name, or a folder as one table."""
        if isinstance(place, PurePath | str) and os.path.exists(place):
            for each in (Path(place), *Path(place).rglob("*")):
                self.note(each, is_folder=each.is_dir())

    def note(self, place: object, is_folder: bool = False) -> None:
        if self.is_busy or not isinstance(place, str | PurePath):
            return
        self.is_busy = True  # Hashing opens the file too.
        try:
            path = Path(place)
            if path not in self.seen and path.is_dir() == is_folder and _is_data(path):
                self.seen.add(path)
                parts = map(path.with_suffix, _SHAPEFILE_PARTS if path.suffix == ".shp" else ())
                self.files |= {_name(each): _state(each) for each in (path, *parts)}
        finally:
            self.is_busy = False


@cache
def _audited() -> list[_Notes]:
    """Those who are listening. An audit hook cannot be removed, so one serves them all."""
    listening: list[_Notes] = []

    def hook(event: str, details: tuple[object, ...]) -> None:
        for notes in listening:
            notes.audit(event, details)

    sys.addaudithook(hook)
    return listening


@cache
def _is_own(code_file: str) -> bool:
    """Whether the code is a stage's or a helper's, and not a library's or the toolkit's."""
    path = Path(code_file)
    return path.is_relative_to(_STAGES) or (path.parent == _ROOT and _ROOT not in _NOT_DATA)


def _is_data(path: Path) -> bool:
    whole = path.absolute()
    is_code = {".py", ".pyc"} & set(path.suffixes) or path.name == "__pycache__"
    return not is_code and (
        whole.is_relative_to(_STAGES) or not any(map(whole.is_relative_to, _NOT_DATA))
    )


def _forget(modules: Iterable[str]) -> None:
    """The next stage imports these afresh, and so is seen to read whatever they read or cache."""
    for name in modules:
        if _is_own(str(getattr(sys.modules[name], "__file__", ""))):
            package, _, child = name.rpartition(".")
            del sys.modules[name]
            if package in sys.modules:
                vars(sys.modules[package]).pop(child, None)


def _state(path: Path) -> str:
    try:
        if path.is_dir():
            return disguised(*sorted(each.name for each in path.glob("[!.]*") if _is_data(each)))
        return sha256_of(path) if path.is_file() else _ABSENT
    except OSError:
        return _ABSENT


def _name(path: Path) -> str:
    """A name that holds when the project is moved."""
    return _IN_ROOT + str(path.relative_to(_ROOT)) if path.is_relative_to(_ROOT) else str(path)


def _path(name: str) -> Path:
    return _ROOT / name.removeprefix(_IN_ROOT) if name.startswith(_IN_ROOT) else Path(name)
