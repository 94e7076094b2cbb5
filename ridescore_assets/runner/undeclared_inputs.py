"""What a stage reads beside its parameters, noted while it runs.

A stage may be skipped only if all of that is known. It is known for a stage that keeps to libraries
whose reading can be followed, and that reads only local files with them. Any other stage, such as
one that asks the environment, a server or a database, is never current.
"""

import ast
import io
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from glob import escape
from pathlib import Path
from types import FrameType
from typing import Any

from drift import short_hash
from ridescore_assets import stages
from ridescore_core import sha256_of

_FOLLOWED = (
    "geopandas", "numpy", "pandas", "pyarrow.compute", "pyarrow.parquet", "pyproj", "shapely",
    "yaml", "__future__", "bisect", "calendar", "collections", "contextlib", "copy", "csv",
    "dataclasses", "datetime", "decimal", "enum", "fractions", "functools", "gzip", "hashlib", "io",
    "itertools", "json", "logging", "math", "operator", "pathlib", "re", "statistics", "string",
    "textwrap", "tomllib", "typing", "unicodedata", "warnings", "zoneinfo", "ridescore_core",
    "ridescore_assets.sources.crash_window", "ridescore_assets.sources.fields", stages.__name__,
)  # fmt: skip
"""These reach outside only through Python's own files and sockets, a `_READER` or the `_CLOCK`."""
_READER = re.compile(r"(\b|_)read|from_file|from_postgis|list_layers|Parquet|HDFStore")
"""Their functions that may leave the reading to native code, which Python does not report."""
_CLOCK = ("now", "utcnow", "today")

_STAGES = Path(stages.__file__).parent
_ROOT = _STAGES.parents[1]
_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), f"{sys.prefix}/share")
_SYSTEM = tuple(map(Path, ("/proc", "/sys", "/dev", "/usr/share", *_LIBRARIES)))
"""Where libraries keep what they read for themselves, such as time zones."""
_IN_ROOT = "<project>/"
_ANY_SUFFIX = ".*"
_ABSENT = "absent"


@dataclass
class UndeclaredInputs:
    files: dict[str, str] = field(default_factory=dict)
    """The state of each file and folder, from just before it was first read."""
    unseen: str | None = None
    """Why the stage may have read more than those."""


def changed_files(files: Mapping[str, str]) -> list[str]:
    """Those that are no longer as they were noted."""
    return [str(_path(name)) for name, state in files.items() if _state(_path(name)) != state]


@contextmanager
def noting_inputs(declared: Iterable[Path]) -> Iterator[UndeclaredInputs]:
    """The result is complete once the block has ended."""
    notes, profiler, loaded = _Notes(set(declared)), sys.getprofile(), set(sys.modules)
    _listeners()[threading.get_ident()] = notes
    sys.setprofile(notes.profile)
    try:
        yield notes.found
    finally:
        sys.setprofile(profiler)
        del _listeners()[threading.get_ident()]
        _forget(sys.modules.keys() - loaded)
    notes.finish()


@dataclass
class _Notes:
    declared: set[Path]
    found: UndeclaredInputs = field(default_factory=UndeclaredInputs)
    own_code: set[str] = field(default_factory=set)
    is_busy: bool = False

    def audit(self, event: str, details: tuple[Any, ...], caller: str) -> None:
        """Python reports each file that it opens, each folder that it lists and each connection."""
        if event == "socket.connect":
            self.found.unseen = "it asks a server"
        elif "importlib" not in caller and isinstance(details[0], str | Path):
            path = Path(details[0])
            is_read = event != "open" or not details[2] & os.O_WRONLY
            if is_read and not _is_system(path):
                self.note(path)

    def profile(self, frame: FrameType, event: str, _: object) -> None:
        """Sees the first argument of each call from the stage's own code to a library."""
        if event != "call":
            return
        code = frame.f_code
        if _is_own(code.co_filename):
            self.own_code.add(code.co_filename)
        elif code.co_argcount and frame.f_back and _is_own(frame.f_back.f_code.co_filename):
            first = frame.f_locals.get(code.co_varnames[0])
            if _READER.search(code.co_qualname):
                self.read(first, through_gdal="geopandas" in code.co_filename)
            elif isinstance(first, Path) and code.co_name != "__init__" and not first.is_dir():
                self.note(first)  # Even its absence may be what the stage asks about.

    def read(self, place: object, through_gdal: bool) -> None:
        """A reader takes a folder as one table, and GDAL takes in the files of the same name."""
        # Unlike pathlib, os.path takes any text without raising.
        if isinstance(place, str | Path) and os.path.exists(place):  # noqa: PTH110
            path = Path(place)
            for each in (path, *path.rglob("*")):
                self.note(each)
            if through_gdal and path.is_file() and path not in self.declared:
                self.note(path.with_suffix(_ANY_SUFFIX))
        elif not isinstance(place, io.IOBase):
            self.found.unseen = "it reads something that is not a local file"

    def note(self, path: Path) -> None:
        if self.is_busy or path in self.declared or _is_code(path):
            return
        self.is_busy = True  # Hashing opens the file too.
        try:
            if (name := _name(path)) not in self.found.files:
                self.found.files[name] = _state(path)
        finally:
            self.is_busy = False

    def finish(self) -> None:
        found = self.found
        for name, state in list(found.files.items()):
            if changed_files({name: state}):
                del found.files[name]
                found.unseen = f"{_path(name)} changed while it ran"
        reasons = (reason for file in sorted(self.own_code) for reason in _unfollowed(Path(file)))
        found.unseen = next(reasons, found.unseen)


def _unfollowed(code_file: Path) -> Iterator[str]:
    """Each way in which a stage or its helper could read something without being seen."""
    for node in ast.walk(ast.parse(code_file.read_bytes())):
        match node:
            case ast.Import(names) | ast.ImportFrom(names=names, level=0):
                parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                modules = (parent + alias.name for alias in names)
                yield from (f"it imports {name}" for name in modules if not _is_followed(name))
            case ast.Attribute(attr=word) | ast.Constant(str(word)) if word in _CLOCK:
                yield "it asks for the date or time"


def _is_followed(module: str) -> bool:
    helper = _ROOT / f"{module.partition('.')[0]}.py"
    is_listed = any(f"{module}.".startswith(f"{each}.") for each in _FOLLOWED)
    return is_listed or (helper.is_file() and _is_own(str(helper)))


@cache
def _listeners() -> dict[int, _Notes]:
    """By thread. An audit hook cannot be removed, so one serves them all."""
    listeners: dict[int, _Notes] = {}

    def hook(event: str, details: tuple[object, ...]) -> None:
        is_reading = event in ("open", "os.listdir", "os.scandir", "socket.connect")
        if is_reading and (notes := listeners.get(threading.get_ident())):
            notes.audit(event, details, sys._getframe(1).f_code.co_filename)

    sys.addaudithook(hook)
    return listeners


@cache
def _is_own(code_file: str) -> bool:
    """Whether the code is a stage's or a helper's, and not a library's or the toolkit's."""
    path = Path(code_file)
    return path.is_relative_to(_STAGES) or (path.parent == _ROOT and _ROOT not in _SYSTEM)


def _is_code(path: Path) -> bool:
    return bool({".py", ".pyc"} & set(path.suffixes)) or path.name == "__pycache__"


def _is_system(path: Path) -> bool:
    whole = path.absolute()
    return any(map(whole.is_relative_to, _SYSTEM)) and not whole.is_relative_to(_STAGES)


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
        if path.suffix == _ANY_SUFFIX:
            alike = sorted(path.parent.glob(escape(path.stem) + _ANY_SUFFIX))
            return short_hash(*(_state(each) for each in alike if not _is_code(each)))
        if path.is_dir():
            return short_hash(*sorted(p.name for p in path.glob("[!.]*") if not _is_code(p)))
        return sha256_of(path) if path.is_file() else _ABSENT
    except OSError:
        return _ABSENT


def _name(path: Path) -> str:
    """A name that holds when the project is moved."""
    return _IN_ROOT + str(path.relative_to(_ROOT)) if path.is_relative_to(_ROOT) else str(path)


def _path(name: str) -> Path:
    return _ROOT / name.removeprefix(_IN_ROOT) if name.startswith(_IN_ROOT) else Path(name)
