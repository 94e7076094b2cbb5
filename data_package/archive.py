"""Write a package as a reproducible zip file, and unpack one safely."""

import shutil
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from data_package.descriptor import DESCRIPTOR
from data_package.package import InvalidPackage, NotAPackage, checked_descriptor, path_problem
from ridescore_core import atomic_file

MAX_BYTES = 256 * 2**30
"""The limit on the unpacked size, which is several billion rows of a usual table."""
MAX_FILES = 10_000
"""The limit on an archive's files. A package has about three for each dataset."""
MAX_DEPTH = 16
"""The limit on the nesting of folders. A package needs two levels."""
MAX_GROWTH, SMALL_BYTES = 100, 128 * 2**20
"""Beyond `SMALL_BYTES`, how far an archive may expand. Real ones expand less than tenfold."""

_UNIX = 3


def write_archive(folder: Path, path: Path) -> None:
    """Zip the files that the descriptor lists, in order, with no dates or owners.

    All but Parquet, which is compressed already, are deflated. If `unpack` would then take the
    archive for a zip bomb, as it may with a very repetitive CSV, none is.
    """
    names = sorted([DESCRIPTOR, *checked_descriptor(folder).hashes])
    size = sum((folder / name).stat().st_size for name in names)
    with atomic_file(path) as partial:
        _zip(folder, names, partial, zipfile.ZIP_DEFLATED)
        if size > _unpacked_limit(partial.stat().st_size):
            _zip(folder, names, partial, zipfile.ZIP_STORED)


def _zip(folder: Path, names: list[str], path: Path, compression: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
            member.compress_type = zipfile.ZIP_STORED if name.endswith(".parquet") else compression
            member.file_size = (folder / name).stat().st_size  # by which it chooses ZIP64
            with (folder / name).open("rb") as file, archive.open(member, "w") as packed:
                shutil.copyfileobj(file, packed)


def _unpacked_limit(packed: int) -> int:
    return min(MAX_BYTES, max(SMALL_BYTES, MAX_GROWTH * packed))


def unpack(path: Path, into: Path) -> Path:
    """Extract an archive, and return the package's folder: `into`, or its only subfolder."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if problems := list(_problems(members, path.stat().st_size)):
                raise InvalidPackage(path, problems)
            for member in members:
                (into / member.filename).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, (into / member.filename).open("xb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise NotAPackage(
                    path, f"is not a package: name its folder, its {DESCRIPTOR} or its zip archive"
                ) from None
        raise InvalidPackage(path, [f"the archive is damaged or cut short: {error}"]) from None
    tops = [top for top in into.iterdir() if top.name != "__MACOSX"]
    return tops[0] if len(tops) == 1 and (tops[0] / DESCRIPTOR).exists() else into


def _problems(members: list[zipfile.ZipInfo], packed: int) -> Iterator[str]:
    """Yield the reasons to refuse an archive, before anything is unpacked.

    The declared sizes can be trusted, since `zipfile` reads no more of a member than it declares.
    """
    if len(members) > MAX_FILES:
        yield f"it contains {len(members):,} files, and the limit is {MAX_FILES:,}"
        return
    if any(member.filename.count("/") > MAX_DEPTH for member in members):
        yield f"its folders are nested more than {MAX_DEPTH} deep"
        return
    size = sum(member.file_size for member in members)
    if size > (limit := _unpacked_limit(packed)):
        yield f"it would unpack to {size >> 20:,} MiB, and its limit is {limit >> 20:,} MiB"
    names = Counter(PurePosixPath(member.filename) for member in members)
    names.update({folder for name in names for folder in name.parents})
    yield from (f"it contains {name} more than once" for name, count in names.items() if count > 1)
    for member in members:
        if problem := path_problem(member.filename):
            yield problem
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield f"{member.filename} is a symbolic link"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield f"{member.filename} is neither stored nor deflated"
