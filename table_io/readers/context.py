"""`ReadContext`: the options for reading one file, and the notes that its reader makes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from ridescore_core import HIDDEN, DataError, first_few
from table_io.encoding import EncodingGuess
from table_io.format import DEFAULT_FORMAT, Format
from table_io.readers.layout import Row, kind_of_cell
from table_io.types import NUMERIC_TYPES, ColumnType

Declared = Mapping[str, ColumnType]

_NAMES_LISTED = 20


@dataclass(frozen=True)
class ReadContext:
    declared: Declared = field(default_factory=dict)
    format: Format = DEFAULT_FORMAT
    name: str = ""
    """The dataset's name, which chooses among a file's tables where `format` does not."""
    required: Collection[str] = ()
    """The described columns that cannot be null."""
    private: Collection[str] = ()
    """The columns whose values no message may quote."""
    watching: bool = False
    """Whether the file is read for drift, so that a doubt is recorded and not raised."""
    verbatim: bool = False
    """Leave JSON's values as their publisher wrote them, with no text or number made a date."""
    assumed: dict[str, None] = field(default_factory=dict)
    """What was assumed about the file, in sentences for the user. The dict is an ordered set."""
    unsure: dict[str, None] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    """Flags for drift's gates on how the table was found, such as `title_skipped`."""
    guesses: list[EncodingGuess] = field(default_factory=list)

    def value_columns(self, names: Sequence[str]) -> list[int]:
        """Return the positions of the columns that are described as numbers or dates."""
        kinds = (*NUMERIC_TYPES, "date", "timestamp")
        return [at for at, name in enumerate(names) if self.declared.get(name) in kinds]

    def fits(self, names: Sequence[str], row: Row) -> bool:
        """Whether there is a description, and the row has a value wherever that asks for one."""
        cells = ["" if c in (self.format.missing or ()) else c for c in [*row, *[""] * len(names)]]
        words = (cells[at] for at in self.value_columns(names) if kind_of_cell(cells[at]) == "word")
        return (
            not self.declared.keys().isdisjoint(names)
            and all(cells[at] for at, name in enumerate(names) if name in self.required)
            and all(any(map(str.isdigit, word)) and len(word.split()) < 4 for word in words)
        )

    def quoted(self, value: str, column: str | None = None) -> str:
        """Return a value for a message, unless its column is private or, if unknown, may be."""
        is_private = bool(self.private) if column is None else column in self.private
        return HIDDEN if is_private else repr(value)

    def assume(self, sentence: str) -> None:
        self.assumed[sentence] = None

    def doubt(self, sentence: str) -> None:
        """Raise a `DataError` about an ambiguity, or only record it if the file is watched."""
        if not self.watching:
            raise DataError(sentence)
        self.unsure[sentence] = None

    def choose(self, setting: str, names: Collection[str], tables: Collection[str] = ()) -> str:
        """Return the sheet or layer that is set, or named as the dataset, or the only table."""
        given, tables = getattr(self.format, setting), tables or names
        if given in names:
            return str(given)
        wanted = slug(given or self.name)
        alike = [name for name in names if wanted and slug(name) == wanted]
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
    """A `DataError` whose message already names the file."""


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Re-raise any data error in the block as an `Unreadable` that names this file."""
    try:
        yield
    except Unreadable:
        raise
    except (DataError, UnicodeError, pa.ArrowException) as error:
        raise Unreadable(f"{path} cannot be read: {error}") from None


def settings(**values: object) -> str:
    """Format the settings as they are written in a description or a watch entry."""
    return "format: {" + ", ".join(f"{key}: {value!r}" for key, value in values.items()) + "}"


def slug(name: str) -> str:
    """Return the name's letters and digits, in lower case."""
    return "".join(filter(str.isalnum, name.casefold()))


def _listed(names: Collection[str]) -> str:
    return ", ".join(first_few([*map(repr, names)], _NAMES_LISTED))
