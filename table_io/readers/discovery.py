"""Find the files of one table, and the datasets in a folder."""

import glob
import re
from pathlib import Path
from urllib.parse import unquote

from table_io.readers.sniff import START_BYTES, is_documentation, is_named_as_table, stem_of

_PART = re.compile(r"(?i).*\.((geo)?parquet|[ct]sv(\.gz)?|xlsx?|ods)")
_OTHER_DATA = re.compile(
    r"(?i).*\.(feather|arrow|avro|orc|xlsb|dta|sav|sas7bdat|psv|tab|dat|bz2|xz|zst|7z|pq)|[^.]*\d[^.]*"
)
"""Files beside a folder's parts that hold rows too, and so are read or else refused by name."""
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def files_of(path: Path) -> list[Path]:
    """Return the file, or those in the folder or matching the pattern, in natural order."""
    if path.is_file():
        return [path]
    if path.is_dir():
        # Spark and its like keep their own records, and unfinished parts, under such names.
        found = [
            each
            for each in path.rglob("*")
            if (_PART.fullmatch(each.name) or _OTHER_DATA.fullmatch(each.name) or _is_table(each))
            and not any(part.startswith((".", "_", "~$")) for part in each.relative_to(path).parts)
        ]
    else:  # Unlike pathlib's, this glob passes over hidden files.
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        found = [each for each in found if not each.name.startswith(("_", "~$"))]
    return sorted(
        filter(Path.is_file, found),
        key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(each)),
    )


def partition_values(path: Path, part: Path) -> dict[str, str | None]:
    """Return the columns that Hive keeps in folder names, as in `year=2024/0.parquet`."""
    folders = (each.name for each in reversed(part.parents) if not path.is_relative_to(each))
    pairs = (map(unquote, name.split("=", 1)) for name in folders if "=" in name)
    return {name: None if value in ("", _HIVE_NULL) else value for name, value in pairs}


def datasets_in(folder: Path) -> dict[str, list[Path]]:
    """Return each dataset's name, with the files and the folders of parts that are named for it."""
    named: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("[!.~]*")):
        if (
            any(_PART.fullmatch(f.name) for f in files_of(path))
            if path.is_dir()
            else _is_table(path)
        ):
            named.setdefault(stem_of(path.name), []).append(path)
    return named


def _is_table(path: Path) -> bool:
    if not (is_named_as_table(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        return not is_documentation(path.name, file.read(START_BYTES))
