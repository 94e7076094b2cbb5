"""What is asked of a reader, and what it says back beside the table."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from ridescore_core import DataError
from table_io.format import DEFAULT_FORMAT, Format
from table_io.types import ColumnType

Declared = Mapping[str, ColumnType]

_NAMES_LISTED = 20


@dataclass(frozen=True)
class Request:
    declared: Declared = field(default_factory=dict)
    format: Format = DEFAULT_FORMAT
    name: str = ""
    """The dataset's, which chooses among a file's tables where `format` does not."""
    watching: bool = False
    """Nobody here can correct the file, so a doubt is noted and the likelier reading taken."""
    verbatim: bool = False
    """Leave JSON's values as their publisher wrote them, with no text or number made a date."""
    assumed: dict[str, None] = field(default_factory=dict)
    """A sentence on each way in which the file is not plain. Keys, so that none is said twice."""
    unsure: dict[str, None] = field(default_factory=dict)
    layout: set[str] = field(default_factory=set)
    """What drift's gates are told of how the table was found, such as `title_skipped`."""

    def assume(self, sentence: str) -> None:
        self.assumed[sentence] = None

    def doubt(self, sentence: str) -> None:
        """Refuse the file, unless it is being watched."""
        if not self.watching:
            raise DataError(sentence)
        self.unsure[sentence] = None

    def choose(self, setting: str, names: Collection[str], tables: Collection[str] = ()) -> str:
        """The sheet or layer that is set, or named as the dataset, or alone among the `tables`."""
        given, tables = getattr(self.format, setting), tables or names
        if given in names:
            return str(given)
        wanted = _slug(given or self.name)
        alike = [name for name in names if wanted and _slug(name) == wanted]
        if len(alike) == 1:
            tables = alike
        elif given:
            raise DataError(f"it has no {setting} {given!r}, only {_listed(names)}")
        if not tables:
            raise DataError("it holds no table")
        chosen, *others = tables
        if others:
            raise DataError(
                f"it holds the tables {_listed(tables)}; "
                f"choose one with {settings(**{setting: chosen})}"
            )
        if len(names) > 1 and not given:
            self.assume(f"the table is the {setting} {chosen!r}")
        return chosen


class Unreadable(DataError):
    """Its message already names the file."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong within is said of this file."""
    try:
        yield
    except Unreadable:
        raise
    except (DataError, UnicodeError, pa.ArrowException) as error:
        raise Unreadable(f"{path} cannot be read: {error}") from None


def settings(**values: str | int) -> str:
    """As a description or a watch entry would give them."""
    return "format: {" + ", ".join(f"{key}: {value!r}" for key, value in values.items()) + "}"


def _slug(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" * (len(names) > _NAMES_LISTED)
    return ", ".join(map(repr, list(names)[:_NAMES_LISTED])) + more
