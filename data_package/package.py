"""Open a package, without trusting its descriptor or its files."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import ValidationError

from data_package.dataset import Dataset
from data_package.descriptor import DESCRIPTOR, DatasetEntry, Descriptor
from data_package.staging import StagedTable
from descriptions import GRAMMAR_VERSION, Malformed, read_packaged
from ridescore_core import CannotRun, DataError, UserError, first_few, printable, sha256_of
from table_io import Scratch

MAX_DESCRIPTOR_BYTES = 32 * 2**20
MAX_PROBLEMS_SHOWN = 20


class PackageError(UserError):
    """A problem with the package at `location`, which whoever made a temporary copy can reset."""

    def __init__(self, location: Path | str, problem: str) -> None:
        super().__init__(location, problem)
        self.location, self.problem = location, problem

    @property
    def message(self) -> str:
        return f"{self.location} {self.problem}"


class NotAPackage(PackageError, CannotRun):
    """There is no package at the location."""


class WrongPackage(PackageError, DataError):
    """The package is not the one that was expected, or is too new for this release."""


class InvalidPackage(PackageError, DataError):
    """A package is damaged, unsafe to open, or disagrees with its own descriptor."""

    def __init__(self, folder: Path, problems: Sequence[str]) -> None:
        lines = "".join(f"\n  {printable(p)}" for p in first_few(problems, MAX_PROBLEMS_SHOWN))
        super().__init__(folder, f"is not a valid package:{lines}")


@dataclass(frozen=True)
class Package:
    """An opened package, whose datasets are read from their files as they are needed."""

    folder: Path
    descriptor: Descriptor
    datasets: Mapping[str, Dataset]


def open_package(folder: Path, copy: bool = False) -> Package:
    """Open the package in a folder, once each listed file is found to match its hash.

    With `copy`, the data is read from private copies, so the folder may then change or go, and no
    recorded digest is trusted.
    """
    descriptor = checked_descriptor(folder)
    datasets = {each.name: _open_dataset(folder, each, copy) for each in descriptor.resources}
    return Package(folder, descriptor, datasets)


def checked_descriptor(folder: Path) -> Descriptor:
    """Return the descriptor, if each file that it lists is in the folder and matches its hash."""
    descriptor = read_descriptor(folder)
    if problems := list(_listing_problems(folder, descriptor)):
        raise InvalidPackage(folder, problems)
    return descriptor


def hash_of(path: Path) -> str:
    return f"sha256:{sha256_of(path)}"


def read_descriptor(folder: Path) -> Descriptor:
    path = folder / DESCRIPTOR
    if not path.exists():
        raise NotAPackage(folder, f"is not a package: {_not_a_package(folder)}")
    if problem := _file_problem(folder, DESCRIPTOR):
        raise InvalidPackage(folder, [problem])
    if path.stat().st_size > MAX_DESCRIPTOR_BYTES:
        raise InvalidPackage(
            folder, [f"{DESCRIPTOR} is larger than {MAX_DESCRIPTOR_BYTES >> 20} MiB"]
        )
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidPackage(folder, [f"{DESCRIPTOR} is not JSON: {error}"]) from None

    # The grammar comes first, because a later one may have changed everything else.
    grammar = document.get("ridescore:grammar") if isinstance(document, dict) else None
    if isinstance(grammar, int) and grammar > GRAMMAR_VERSION:
        raise WrongPackage(
            folder,
            f"is written in grammar version {grammar}, and this release reads up to "
            f"version {GRAMMAR_VERSION}: upgrade ridescore",
        )
    try:
        return Descriptor.model_validate(document, by_name=False, by_alias=True)
    except ValidationError as error:
        problems = [
            ": ".join([DESCRIPTOR, "/".join(map(str, e["loc"])) or "top level", e["msg"]])
            for e in error.errors()
        ]
        raise InvalidPackage(folder, problems) from None


def _not_a_package(path: Path) -> str:
    if not path.exists():
        return "there is no such folder or archive"
    nested = ", ".join(sorted(found.parent.name for found in path.glob(f"*/{DESCRIPTOR}")))
    return f"name one of those in it: {printable(nested)}" if nested else f"it has no {DESCRIPTOR}"


def _listing_problems(folder: Path, descriptor: Descriptor) -> Iterator[str]:
    resources = descriptor.resources
    if not len(resources) == len({r.name for r in resources}) == len({r.path for r in resources}):
        yield f"{DESCRIPTOR} lists a dataset or its file twice"
    for resource in resources:
        if resource.description_file not in descriptor.files:
            yield f"{resource.description_file} is not among the package's hashed files"
    for path, recorded in descriptor.hashes.items():
        if problem := _file_problem(folder, path):
            yield problem
        elif hash_of(folder / path) != recorded:
            yield f"{path} does not match its hash: it was changed or damaged"


def path_problem(path: str) -> str | None:
    """Return why a path is unsafe as the name of a file in a package, or None if it is safe."""
    if PureWindowsPath(path).anchor or ".." in PurePosixPath(path).parts or set(path) & set("\\:"):
        return f"the path {path} leaves the package"
    return None if path.isprintable() else f"the path {path!r} is not a file name"


def _file_problem(folder: Path, path: str) -> str | None:
    """Return why a file must not be opened, so that nothing outside the package is ever read."""
    if problem := path_problem(path):
        return problem
    nested = PurePosixPath(path)
    if any((folder / step).is_symlink() for step in (nested, *nested.parents[:-1])):
        return f"{path} is a symbolic link or behind one, and so may lie outside the package"
    return None if (folder / path).is_file() else f"{path} is missing"


def _open_dataset(folder: Path, resource: DatasetEntry, copy: bool) -> Dataset:
    try:
        description = read_packaged(folder / resource.description_file)
        if description.dataset != resource.name:
            raise DataError(f"{resource.description_file} does not describe {resource.name}")
        table = StagedTable.open(folder / resource.path)
        if copy:
            scratch = Scratch()
            parquet = shutil.copyfile(table.parquet, scratch.path(table.parquet.name))
            if hash_of(parquet) != resource.hash:
                raise DataError(f"{resource.path} changed while it was being read")
            table = StagedTable.open(parquet, scratch)
        description = description.narrowed_to(table.schema.names)
        return Dataset(description, table, None if copy else resource.values.get(resource.hash))
    except Malformed as error:
        problems = [replace(each, path=Path(resource.description_file)) for each in error.problems]
        raise InvalidPackage(folder, list(map(str, problems))) from None
    except UserError as error:
        raise InvalidPackage(folder, [error.message]) from None
