"""Read the sources that `sources.yaml` declares. Each is a watch list entry with more fields."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from descriptions import as_bool
from drift import Entry, EntryReader, short_hash
from ridescore_assets.settings import Settings
from ridescore_core import DataError, expand_home

FETCH_LOG, REVISIONS = "fetch.json", "revisions"
"""The names that a snapshot holds beside the sources' files."""
SNAPSHOT_DATE = "snapshot_date"
"""The parameter through which a stage gets the snapshot's date."""

_FIELDS = (
    "id", "title", "credit", "url", "path", "arcgis", "where", "headers_env", "format", "key",
    "file", "required",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    entry: Entry
    folder: Path
    """The folder that a relative `path` starts from."""

    @property
    def title(self) -> str:
        return self.entry.extra.get("title", self.entry.id)

    @property
    def credit(self) -> str | None:
        return self.entry.extra.get("credit")

    @property
    def file(self) -> str:
        """The name of the source's file in a snapshot."""
        entry = self.entry
        path = PurePosixPath(entry.path or urlsplit(entry.url or "").path)
        suffix = "".join(path.suffixes[-2:]) if path.suffix == ".gz" else path.suffix
        return entry.extra.get("file", entry.id + (".json" if entry.arcgis else suffix))

    @property
    def is_required(self) -> bool:
        """Whether a snapshot that lacks it is damaged, and not merely older than this entry."""
        return bool(as_bool(self.entry.extra.get("required")))

    @property
    def is_table(self) -> bool:
        """Whether the source is read as a table, judged by its file name and `format`."""
        from table_io import is_named_as_table

        is_unnamed = not Path(self.file).suffix
        return is_unnamed or is_named_as_table(self.file) or bool(self.entry.format.settings)

    @property
    def local_file(self) -> Path | None:
        return self.folder / expand_home(self.entry.path) if self.entry.path else None

    @property
    def request(self) -> str:
        """A hash of the source's address, query and path, which shows when they were edited."""
        return short_hash(self.entry.address, self.entry.where, self.entry.path)


def read_sources() -> tuple[Mapping[str, Source], str | None]:
    """Return the valid sources by id, and the error message for any others."""
    path = Settings.from_environment().sources
    reader = EntryReader(path)
    try:
        entries = reader.entries(reader.sections(("sources",)).get("sources"), _FIELDS)
    except OSError as error:
        return {}, f"{path}: {error.strerror}"
    sources = {entry.id: Source(entry, path.parent) for entry in entries}
    mistakes = [*reader.mistakes, *(f"{path}: {error}" for error in _entry_errors(sources))]
    return sources, "\n".join(mistakes) or None


def declared_sources() -> Mapping[str, Source]:
    sources, mistakes = read_sources()
    if mistakes:
        raise DataError(mistakes)
    return sources


def _entry_errors(sources: Mapping[str, Source]) -> Iterator[str]:
    taken = {FETCH_LOG, REVISIONS}
    for name, source in sources.items():
        if not name.isidentifier() or name == SNAPSHOT_DATE:
            yield f"{name}: id: expected a name for a stage's parameter, such as bike_counts"
        if as_bool(source.entry.extra.get("required", True)) is None:
            yield f"{name}: required: expected true or false"
        if not re.fullmatch(r"\w[\w. -]*", source.file):
            yield f"{name}: file: expected a file's name, with no folder"
        if source.file.casefold() in taken:
            yield f"{name}: file: a snapshot holds another {source.file}"
        taken.add(source.file.casefold())
